// Package policytest shows how to unit-test a policy file with no broker: load
// it, and apply a topic's control to records. See policy_test.go.
package policytest
