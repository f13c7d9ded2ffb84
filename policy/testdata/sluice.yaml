version: 1
topics:
  - name: orders
    alias: orders-eu
    consume:
      filter: {path: $.region, equals: EU}
      redact:
        - {path: $.card, mask: {keepLast: 4}}
