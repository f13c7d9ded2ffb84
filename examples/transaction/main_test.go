package main

func Example() {
	main()
	// Output:
	// committed: false
	//   because: enforceSchema: nonconforming: it fails the schema at #/properties/amount/minimum
	// committed: true
	// invoice: {"order":1,"amount":35}
	// invoice: {"order":3,"amount":0}
}
