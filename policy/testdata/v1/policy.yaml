# Frozen: every release must load this file and give the outcomes in outcomes.json.
# Add to both for a new key, and change nothing that is here.
$schema: ../../sluice.schema.json
version: 1
topics:
  - name: people
    format: json
    framing: none
    schema: {file: person.schema.json}
    limits: {bytes: 300, depth: 4, digits: 20, work: 64}
    produce:
      enforceSchema: true
      redact:
        - {key: true, hash: sha256}
        - {path: $.ssn, replace: "***"}
      mode: enforce
    consume: &readers
      filterSchema: true
      redact:
        - {tag: PII, mask: {keepFirst: 1, keepLast: 2, with: "#"}, exempt: {users: [auditor], claims: {roles: [legal]}}}
        - {path: $.age, replace: 0}
        - {path: $.pay, replace: 0.0}
        - {path: $.vip, replace: false}
        - {path: $.email, hash: sha512, keyEnv: SLUICE_V1_KEY}
        - {path: $.extra.pin, remove: true, lenient: true}
        - {header: x-customer, hash: sha256}
      unredactable: blank
  - name: people
    alias: people-eu
    schema: {file: person.schema.json}
    consume:
      <<: *readers
      filter:
        all:
          - {path: $.region, in: [EU, UK]}
          - {path: $.age, gte: 18, lt: 65}
          - not: {path: $.extra.test, exists: true, lenient: true}
      tombstones: pass
  - name: events
    consume:
      filter:
        any:
          - {path: $.owner, equalsSubject: userId}
          - {path: $.app, equalsSubject: clientId}
          - {header: tenant, equalsSubject: claims.tenant}
          - {key: true, matches: "^public-"}
          - {path: $.id, equals: 9007199254740993}
          - {path: $.score, gt: 0.1, lte: 0.3}
      tombstones: drop
      redact:
        - {path: $..pin, replace: "007"}
      unredactable: reject
  - name: events
    alias: events-trial
    consume:
      filter: {path: $.id, equals: 1}
      quota: {messagesPerSecond: 1}
      mode: audit
  - name: metered
    produce:
      quota: {messagesPerSecond: 0.5, per: client}
    consume:
      quota: {megabytesPerSecond: 0.00001, per: partition}
  - name: metered
    alias: metered-by-broker
    produce:
      quota: {messagesPerSecond: 2, per: connection}
    consume: {}
  - name: homes
    format: avro-binary
    schema: {file: [home.avsc, address.avsc]}
    consume:
      redact: [{tag: PII, replace: "#"}]
  - name: homes-json
    format: avro-json
    schema: {file: [home.avsc, address.avsc]}
    consume:
      redact: [{tag: PII, replace: "#"}]
  - name: words
    format: avro-binary
    framing: single-object
    schema: {inline: '"int"'}
    consume: {filterSchema: true}
  - name: pins
    format: avro-binary
    framing: confluent
    schema:
      registry:
        url: REGISTRY_URL
        subject: pins-value
        username: app
        passwordEnv: SLUICE_V1_PASSWORD
        tls: {caFile: cert.pem, certFile: cert.pem, keyFile: key.pem}
        grace: 1h
        timeout: 20s
        cacheSize: 10
    consume:
      redact: [{path: $.pin, replace: "#"}]
  - name: pins
    alias: pins-by-token
    format: avro-binary
    framing: confluent
    schema:
      registry:
        url: REGISTRY_URL
        subject: pins-value
        tokenEnv: SLUICE_V1_TOKEN
        tls: {caFile: cert.pem, certFile: cert.pem, keyFile: key.pem}
    produce: {enforceSchema: true}
