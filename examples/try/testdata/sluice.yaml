version: 1
topics:
  - name: orders
    alias: orders-eu
    schema: {file: order.schema.json}
    produce: {enforceSchema: true}
    consume: &europe
      filterSchema: true
      filter: {path: $.region, equals: EU}
      redact:
        - {path: $.customer, replace: "(gelöscht)", exempt: {users: [auditor], claims: {roles: [legal]}}}
        - {path: $.card, mask: {keepLast: 4}}
        - {header: x-customer, remove: true}
  - name: orders
    alias: orders-trial
    consume: {<<: *europe, filterSchema: false, mode: audit}
  - name: orders-avro
    format: avro-binary
    schema: {file: order.avsc}
    consume: *europe
  - name: orders-avro-json
    format: avro-json
    schema: {file: order.avsc}
    consume: *europe
