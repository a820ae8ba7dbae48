---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: chainindexers.chainindexer.dev
spec:
  group: chainindexer.dev
  names:
    kind: ChainIndexer
    listKind: ChainIndexerList
    plural: chainindexers
    shortNames:
    - cidx
    singular: chainindexer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.chainId
      name: Chain
      type: integer
    - jsonPath: .status.indexedBlock
      name: Indexed
      type: integer
    - jsonPath: .status.lag
      name: Lag
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Synced")].status
      name: Synced
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Backfilled")].status
      name: Backfilled
      priority: 1
      type: string
    - jsonPath: .status.finalizedBlock
      name: Finalized
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ChainIndexer keeps a complete, reorg-safe copy of a chain's events
          in PostgreSQL.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Which chain to read, through which endpoints, and what to
              store.
            properties:
              api:
                description: Who may read the rows over HTTP.
                properties:
                  tokenFrom:
                    description: |-
                      Takes the bearer token from a Secret. When left out, the operator generates one, and keeps it under the key
                      token of the Secret <name>-api.
                    properties:
                      secretKeyRef:
                        description: A key of a Secret in the resource's namespace.
                        properties:
                          key:
                            description: The key within its data.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          name:
                            description: The object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9][a-z0-9.-]*$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - secretKeyRef
                    type: object
                type: object
              backfill:
                default: {}
                description: How history is loaded.
                properties:
                  concurrency:
                    default: 64
                    description: The most reads of history that one pod has under
                      way.
                    format: int32
                    maximum: 1024
                    minimum: 1
                    type: integer
                  workers:
                    description: How many further pods load history, in a Job that
                      ends when it is loaded. They share the endpoints' budgets.
                    format: int32
                    maximum: 64
                    minimum: 0
                    type: integer
                type: object
              chainId:
                description: |-
                  The chain's id, which every endpoint must report. It picks a preset for the settings that are left out,
                  and cannot be changed.
                format: int64
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: chainId cannot be changed; create another ChainIndexer
                  rule: self == oldSelf
              confirmations:
                description: The depth, in blocks, at which rows count as confirmed.
                  When left out, they do once they are final.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              contracts:
                description: What to index. Each event of each contract gets a view
                  named <contract>_<event>. Required unless there are pools.
                items:
                  description: Contract is a set of addresses that share an ABI. Each
                    of its events gets a view.
                  properties:
                    abi:
                      description: How to decode the logs.
                      properties:
                        configMapKeyRef:
                          description: Takes the JSON ABI from a key of a ConfigMap
                            in the resource's namespace.
                          properties:
                            key:
                              description: The key within its data.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9._-]+$
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9][a-z0-9.-]*$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        json:
                          description: 'A JSON ABI as text: a bare array, or a Foundry,
                            Hardhat or explorer artifact.'
                          minLength: 1
                          type: string
                        signatures:
                          description: Events as Solidity declares them, such as "Transfer(address
                            indexed from, address indexed to, uint256 value)".
                          items:
                            type: string
                          maxItems: 512
                          minItems: 1
                          type: array
                        standard:
                          description: A built-in ABI.
                          enum:
                          - erc20
                          - erc721
                          - erc1155
                          - erc4626
                          - uniswap-v2-pair
                          - uniswap-v2-factory
                          - uniswap-v3-pool
                          - uniswap-v3-factory
                          - uniswap-v4-pool-manager
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of standard, signatures, json and
                          configMapKeyRef
                        rule: '(has(self.standard) ? 1 : 0) + (has(self.signatures)
                          ? 1 : 0) + (has(self.json) ? 1 : 0) + (has(self.configMapKeyRef)
                          ? 1 : 0) == 1'
                    addresses:
                      description: |-
                        The addresses whose logs to index, each in quotes: 0x and 40 hex digits. On Kubernetes a spec holds about 20,000;
                        addressesFrom takes more.
                      items:
                        type: string
                      maxItems: 100000
                      minItems: 1
                      type: array
                    addressesFrom:
                      description: |-
                        Takes further addresses from ConfigMaps, separated by white space or commas; # starts a comment.
                        One ConfigMap holds about 24,000.
                      items:
                        description: ConfigMapSource names a value in a ConfigMap.
                        properties:
                          configMapKeyRef:
                            description: A key of a ConfigMap in the resource's namespace.
                            properties:
                              key:
                                description: The key within its data.
                                maxLength: 253
                                pattern: ^[A-Za-z0-9._-]+$
                                type: string
                              name:
                                description: The object's name.
                                maxLength: 253
                                pattern: ^[a-z0-9][a-z0-9.-]*$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - configMapKeyRef
                        type: object
                      maxItems: 64
                      minItems: 1
                      type: array
                    allAddresses:
                      description: Indexes the events of every address on the chain.
                      type: boolean
                    calls:
                      description: Contract reads to add as columns, which are null
                        where the call reverts.
                      items:
                        description: Call adds a column that is read from a contract.
                        properties:
                          function:
                            description: A function without arguments, such as "decimals()
                              returns (uint8)".
                            minLength: 1
                            type: string
                          name:
                            description: The column's name. Defaults to the function's,
                              in snake case.
                            type: string
                          once:
                            description: Reads each address one time, instead of at
                              each event's block.
                            type: boolean
                          target:
                            description: The address argument of the event to call.
                              Defaults to the contract that emitted it.
                            type: string
                        required:
                        - function
                        type: object
                      maxItems: 32
                      type: array
                    endBlock:
                      description: The last block to index. When left out, the contract
                        follows the head.
                      format: int64
                      minimum: 0
                      type: integer
                    events:
                      description: The events to index, by name or by signature. Defaults
                        to all of the ABI's.
                      items:
                        type: string
                      maxItems: 512
                      minItems: 1
                      type: array
                    factories:
                      description: Like factory, for several.
                      items:
                        description: Factory announces a contract's addresses in an
                          event. It is one address, or another contract of the spec.
                        properties:
                          address:
                            description: The factory's address, in quotes.
                            type: string
                          argument:
                            description: The event's argument that holds the child,
                              of type address or address[].
                            minLength: 1
                            type: string
                          contract:
                            description: Another contract of this spec, each of whose
                              addresses is a factory.
                            type: string
                          event:
                            description: The event that announces a child, as Solidity
                              declares it.
                            minLength: 1
                            type: string
                          startBlock:
                            description: |-
                              Where the search for children begins. Defaults to 0, since children that were created before the contract's
                              startBlock still emit after it. Set it to the factory's deployment block to save calls.
                            format: int64
                            minimum: 0
                            type: integer
                        required:
                        - argument
                        - event
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of address and contract
                          rule: has(self.address) != has(self.contract)
                      maxItems: 64
                      minItems: 1
                      type: array
                    factory:
                      description: Indexes every address that a factory announces,
                        from the block of its creation.
                      properties:
                        address:
                          description: The factory's address, in quotes.
                          type: string
                        argument:
                          description: The event's argument that holds the child,
                            of type address or address[].
                          minLength: 1
                          type: string
                        contract:
                          description: Another contract of this spec, each of whose
                            addresses is a factory.
                          type: string
                        event:
                          description: The event that announces a child, as Solidity
                            declares it.
                          minLength: 1
                          type: string
                        startBlock:
                          description: |-
                            Where the search for children begins. Defaults to 0, since children that were created before the contract's
                            startBlock still emit after it. Set it to the factory's deployment block to save calls.
                          format: int64
                          minimum: 0
                          type: integer
                      required:
                      - argument
                      - event
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of address and contract
                        rule: has(self.address) != has(self.contract)
                    indexes:
                      description: |-
                        The lookup indexes, each a list of columns, such as [[from], [to]]. Defaults to one on tx_hash and one on
                        each indexed argument; [] means none.
                      items:
                        items:
                          type: string
                        maxItems: 32
                        minItems: 1
                        type: array
                      maxItems: 32
                      type: array
                    name:
                      description: 'Starts the names of the contract''s views: usdc
                        gives usdc_transfer. Lower snake case or kebab case.'
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must start with a lower-case letter, followed by
                          lower-case letters, digits, _ and -
                        rule: self.matches('^[a-z][a-z0-9_-]*$')
                    retention:
                      description: Keeps only the rows of recent blocks. Everything
                        is kept when left out. Cannot be combined with rollups.
                      properties:
                        blocks:
                          description: How many blocks behind the head to keep. Older
                            rows are deleted once they are final.
                          format: int64
                          minimum: 1
                          type: integer
                      required:
                      - blocks
                      type: object
                    startBlock:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'The first block to index: a number, or latest,
                        which is resolved once and stored. Defaults to 0.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be latest, or a block number from 0 to 2147483647
                          without quotes
                        rule: 'type(self) in [int] ? self >= 0 && self <= 2147483647
                          : self in [''latest'']'
                    transactionFields:
                      description: Fields of each event's transaction and receipt
                        to add as columns. They cost further calls.
                      items:
                        enum:
                        - from
                        - to
                        - value
                        - nonce
                        - gas
                        - input
                        - type
                        - status
                        - gasUsed
                        - effectiveGasPrice
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: set
                    upgrades:
                      description: The later ABIs of a proxy, each from a block on.
                      items:
                        description: Upgrade is the ABI of a proxy from a block on.
                        properties:
                          abi:
                            description: How to decode the logs from that block on.
                            properties:
                              configMapKeyRef:
                                description: Takes the JSON ABI from a key of a ConfigMap
                                  in the resource's namespace.
                                properties:
                                  key:
                                    description: The key within its data.
                                    maxLength: 253
                                    pattern: ^[A-Za-z0-9._-]+$
                                    type: string
                                  name:
                                    description: The object's name.
                                    maxLength: 253
                                    pattern: ^[a-z0-9][a-z0-9.-]*$
                                    type: string
                                required:
                                - key
                                - name
                                type: object
                              json:
                                description: 'A JSON ABI as text: a bare array, or
                                  a Foundry, Hardhat or explorer artifact.'
                                minLength: 1
                                type: string
                              signatures:
                                description: Events as Solidity declares them, such
                                  as "Transfer(address indexed from, address indexed
                                  to, uint256 value)".
                                items:
                                  type: string
                                maxItems: 512
                                minItems: 1
                                type: array
                              standard:
                                description: A built-in ABI.
                                enum:
                                - erc20
                                - erc721
                                - erc1155
                                - erc4626
                                - uniswap-v2-pair
                                - uniswap-v2-factory
                                - uniswap-v3-pool
                                - uniswap-v3-factory
                                - uniswap-v4-pool-manager
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: set exactly one of standard, signatures, json
                                and configMapKeyRef
                              rule: '(has(self.standard) ? 1 : 0) + (has(self.signatures)
                                ? 1 : 0) + (has(self.json) ? 1 : 0) + (has(self.configMapKeyRef)
                                ? 1 : 0) == 1'
                          fromBlock:
                            description: The first block that is decoded with this
                              ABI.
                            format: int64
                            minimum: 0
                            type: integer
                        required:
                        - abi
                        - fromBlock
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - fromBlock
                      x-kubernetes-list-type: map
                    where:
                      description: Keeps only the events whose arguments meet all
                        of these conditions.
                      items:
                        description: |-
                          Condition holds when any one of its arguments is among in and inFrom, and within min and max.
                          It applies to the events that have such an argument.
                        properties:
                          arguments:
                            description: The arguments to test. One that passes is
                              enough, so [from, to] means either side of a transfer.
                            items:
                              type: string
                            maxItems: 16
                            minItems: 1
                            type: array
                          in:
                            description: The values to keep, each in quotes.
                            items:
                              type: string
                            maxItems: 100000
                            minItems: 1
                            type: array
                          inFrom:
                            description: |-
                              Takes further values from ConfigMaps, separated by white space or commas; # starts a comment.
                              An empty list matches nothing.
                            items:
                              description: ConfigMapSource names a value in a ConfigMap.
                              properties:
                                configMapKeyRef:
                                  description: A key of a ConfigMap in the resource's
                                    namespace.
                                  properties:
                                    key:
                                      description: The key within its data.
                                      maxLength: 253
                                      pattern: ^[A-Za-z0-9._-]+$
                                      type: string
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9][a-z0-9.-]*$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - configMapKeyRef
                              type: object
                            maxItems: 64
                            minItems: 1
                            type: array
                          max:
                            description: The highest integer to keep, in quotes.
                            minLength: 1
                            type: string
                          min:
                            description: The lowest integer to keep, in quotes.
                            minLength: 1
                            type: string
                        required:
                        - arguments
                        type: object
                        x-kubernetes-validations:
                        - message: set at least one of in, inFrom, min and max
                          rule: has(self.__in__) || has(self.inFrom) || has(self.min)
                            || has(self.max)
                      maxItems: 32
                      type: array
                  required:
                  - abi
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: 'say whose logs to index: either any of addresses, addressesFrom,
                      factory and factories, or allAddresses: true alone'
                    rule: (has(self.allAddresses) && self.allAddresses) != (has(self.addresses)
                      || has(self.addressesFrom) || has(self.factory) || has(self.factories))
                  - message: endBlock must not be below startBlock
                    rule: '!has(self.endBlock) || !has(self.startBlock) || type(self.startBlock)
                      != int || self.startBlock <= self.endBlock'
                maxItems: 512
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              database:
                description: Where the rows go. Under the operator, a connection is
                  required.
                properties:
                  caFrom:
                    description: |-
                      Takes PEM certificates from a Secret, such as the key ca.crt of CloudNativePG's <cluster>-ca. TLS is then
                      required, and the server's certificate and host name are verified against them.
                    properties:
                      secretKeyRef:
                        description: A key of a Secret in the resource's namespace.
                        properties:
                          key:
                            description: The key within its data.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          name:
                            description: The object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9][a-z0-9.-]*$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - secretKeyRef
                    type: object
                  host:
                    description: The server, as host or host:port, for a Secret that
                      holds only credentials.
                    maxLength: 260
                    minLength: 1
                    type: string
                  name:
                    description: The database on that host.
                    maxLength: 63
                    minLength: 1
                    type: string
                  passwordFrom:
                    description: Takes the password for that host from a Secret.
                    properties:
                      secretKeyRef:
                        description: A key of a Secret in the resource's namespace.
                        properties:
                          key:
                            description: The key within its data.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          name:
                            description: The object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9][a-z0-9.-]*$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - secretKeyRef
                    type: object
                  readers:
                    description: Existing roles that get SELECT on the views, now
                      and after rebuilds.
                    items:
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 64
                    type: array
                  schema:
                    description: The schema that holds the views. Defaults to the
                      resource's name, with _ for each - and dot.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: must be lower-case letters, digits and _, and not start
                        with pg_
                      rule: self.matches('^[a-z0-9_]+$') && !self.startsWith('pg_')
                  sslMode:
                    description: How to use TLS with that host, as libpq's sslmode.
                      Defaults to prefer.
                    enum:
                    - disable
                    - allow
                    - prefer
                    - require
                    - verify-ca
                    - verify-full
                    type: string
                  urlFrom:
                    description: Takes a PostgreSQL connection string from a Secret,
                      such as the key uri of CloudNativePG's <cluster>-app.
                    properties:
                      secretKeyRef:
                        description: A key of a Secret in the resource's namespace.
                        properties:
                          key:
                            description: The key within its data.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          name:
                            description: The object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9][a-z0-9.-]*$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - secretKeyRef
                    type: object
                  usernameFrom:
                    description: Takes the user name for that host from a Secret.
                    properties:
                      secretKeyRef:
                        description: A key of a Secret in the resource's namespace.
                        properties:
                          key:
                            description: The key within its data.
                            maxLength: 253
                            pattern: ^[A-Za-z0-9._-]+$
                            type: string
                          name:
                            description: The object's name.
                            maxLength: 253
                            pattern: ^[a-z0-9][a-z0-9.-]*$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - secretKeyRef
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set either urlFrom, or host with name, usernameFrom and
                    optionally passwordFrom
                  rule: 'has(self.host) ? !has(self.urlFrom) && has(self.name) &&
                    has(self.usernameFrom) : !(has(self.name) || has(self.usernameFrom)
                    || has(self.passwordFrom))'
                - message: sslMode goes with host; with urlFrom, put sslmode in the
                    connection string
                  rule: '!has(self.sslMode) || has(self.host)'
                - message: 'caFrom implies sslMode: verify-full'
                  rule: '!has(self.sslMode) || !has(self.caFrom) || self.sslMode ==
                    ''verify-full'''
              endpoints:
                description: The JSON-RPC providers or nodes to read from. Each is
                  probed, and used only once it has passed.
                items:
                  description: Endpoint is one JSON-RPC provider or node.
                  properties:
                    callsPerDay:
                      description: A daily budget of calls, kept across restarts.
                        The head is served first. Unlimited when left out.
                      format: int64
                      minimum: 0
                      type: integer
                    headersFrom:
                      description: 'Takes HTTP headers from a Secret, as one "Name:
                        value" on each line.'
                      properties:
                        secretKeyRef:
                          description: A key of a Secret in the resource's namespace.
                          properties:
                            key:
                              description: The key within its data.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9._-]+$
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9][a-z0-9.-]*$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - secretKeyRef
                      type: object
                    maxRequestsPerSecond:
                      description: The most requests to send in a second. When left
                        out, the rate is learnt from refusals.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    name:
                      description: Stands for the endpoint in status, events, logs
                        and metrics, where its URL never appears.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                      type: string
                    priority:
                      description: Lower is preferred, and equals share the load.
                        Defaults to 0.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    readBy:
                      default: Range
                      description: |-
                        Range asks eth_getLogs for many blocks at once. Block never asks for a range: it is slower, and is the way
                        to use an endpoint that is FailOpen.
                      enum:
                      - Range
                      - Block
                      type: string
                    url:
                      description: The http:// or https:// URL. Use urlFrom for one
                        that holds a key.
                      maxLength: 2048
                      type: string
                    urlFrom:
                      description: Takes the URL from a Secret.
                      properties:
                        secretKeyRef:
                          description: A key of a Secret in the resource's namespace.
                          properties:
                            key:
                              description: The key within its data.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9._-]+$
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9][a-z0-9.-]*$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - secretKeyRef
                      type: object
                    wsURL:
                      description: A ws:// or wss:// URL that announces new blocks,
                        so that they are seen without polling.
                      maxLength: 2048
                      type: string
                    wsURLFrom:
                      description: Takes the WebSocket URL from a Secret.
                      properties:
                        secretKeyRef:
                          description: A key of a Secret in the resource's namespace.
                          properties:
                            key:
                              description: The key within its data.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9._-]+$
                              type: string
                            name:
                              description: The object's name.
                              maxLength: 253
                              pattern: ^[a-z0-9][a-z0-9.-]*$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - secretKeyRef
                      type: object
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of url and urlFrom
                    rule: has(self.url) != has(self.urlFrom)
                  - message: set at most one of wsURL and wsURLFrom
                    rule: '!(has(self.wsURL) && has(self.wsURLFrom))'
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              headDepth:
                description: How many blocks to keep back from the tip; 0 is allowed.
                  Defaults to the chain's preset, which is 5 on most.
                format: int32
                maximum: 1000000
                minimum: 0
                type: integer
              logChunk:
                description: The most blocks to ask for in one eth_getLogs. When left
                  out, it starts at the chain's preset and adapts.
                format: int32
                maximum: 100000000
                minimum: 1
                type: integer
              monitoring:
                description: Where the pods send traces.
                properties:
                  otlpEndpoint:
                    description: |-
                      The base URL of an OTLP/HTTP collector, such as http://collector.monitoring:4318. The pods get it as
                      OTEL_EXPORTER_OTLP_ENDPOINT. No traces are sent when it is left out.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http:// or https:// URL without credentials
                        or a query, since it shows in the pod's spec
                      rule: self.matches('^https?://[^/@?# ]+(/[^?# ]*)?$')
                type: object
              podTemplate:
                description: Overrides for the pods, the backfill's too.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Further annotations.
                    maxProperties: 64
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Further labels.
                    maxProperties: 64
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: The labels that a node must have.
                    maxProperties: 64
                    type: object
                  patch:
                    description: |-
                      A strategic merge patch of the pod template, for what has no field here, such as {spec: {affinity: ...}}.
                      It may change scheduling, DNS, user and group ids, and the plain environment of the container named indexer.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    description: |-
                      Requests and limits, each of which replaces the operator's default. A default limit rises to meet a request, and a
                      default request falls to meet a limit. GOMEMLIMIT is 90% of the memory limit.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: The most that may be used.
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: 'What is reserved, such as {cpu: 500m, memory:
                          512Mi}.'
                        type: object
                    type: object
                  tolerations:
                    description: The taints that the pods tolerate.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 64
                    type: array
                type: object
              pollInterval:
                description: |-
                  How often to ask for the head, such as 500ms or 2s. When left out, it follows from the block time.
                  With a WebSocket URL, polling is the fallback.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of 1ms or more with its unit, such as
                    500ms or 2s
                  rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$') && duration(self)
                    >= duration('1ms')
              pools:
                description: Liquidity pools to keep hourly figures for.
                properties:
                  dexes:
                    description: Where the pools are.
                    items:
                      description: Dex is one deployment of a protocol.
                      properties:
                        factory:
                          description: |-
                            The factory's address, in quotes. Each of its pools is tracked from the first hour in which it has an event and
                            holds minValueLocked.
                          maxLength: 42
                          type: string
                        minValueLocked:
                          default: 100000
                          description: The dollars that a pool which is not listed
                            must hold to be tracked. 0 takes every pool that has an
                            event.
                          format: int64
                          minimum: 0
                          type: integer
                        name:
                          description: 'Starts the names of the views of its events:
                            uniswap gives uniswap_swap. Lower snake case or kebab
                            case.'
                          maxLength: 40
                          type: string
                          x-kubernetes-validations:
                          - message: must start with a lower-case letter, followed
                              by lower-case letters, digits, _ and -
                            rule: self.matches('^[a-z][a-z0-9_-]*$')
                        poolManager:
                          description: The address of Uniswap v4's PoolManager, in
                            quotes. Without pools, it is searched as a factory is.
                          maxLength: 42
                          type: string
                        pools:
                          description: 'Pools that are tracked whatever they hold,
                            each in quotes: addresses or, for uniswap-v4, pool ids.'
                          items:
                            maxLength: 66
                            type: string
                          maxItems: 10000
                          minItems: 1
                          type: array
                        protocol:
                          description: uniswap-v3, pancakeswap-v3 or uniswap-v4.
                          enum:
                          - uniswap-v3
                          - pancakeswap-v3
                          - uniswap-v4
                          type: string
                        startBlock:
                          description: |-
                            Where the search for the creation of pools begins. Defaults to 0. Set it to the deployment block of the factory
                            or the PoolManager to save calls.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                      required:
                      - name
                      - protocol
                      type: object
                      x-kubernetes-validations:
                      - message: uniswap-v4 takes a poolManager, and no factory
                        rule: self.protocol != 'uniswap-v4' || has(self.poolManager)
                          && !has(self.factory)
                      - message: uniswap-v3 and pancakeswap-v3 take a factory, pools
                          or both, and no poolManager
                        rule: self.protocol == 'uniswap-v4' || !has(self.poolManager)
                          && (has(self.factory) || has(self.pools))
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  history:
                    default: 48h
                    description: |-
                      How far back hours are built, from 1h to 8760h. A longer one adds the earlier hours, and a shorter one keeps those
                      that are built. Exact fees for past hours take an endpoint that has their state.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1h to 8760h, such as 48h
                      rule: self.matches('^([0-9]{1,5}(s|m|h))+$') && duration(self)
                        >= duration('1h') && duration(self) <= duration('8760h')
                  stablecoins:
                    description: |-
                      The tokens that count as one dollar, each address in quotes. All other prices follow from them through the
                      tracked pools. Without any, there are no dollar figures.
                    items:
                      maxLength: 42
                      type: string
                    maxItems: 64
                    type: array
                required:
                - dexes
                type: object
              replicas:
                default: 1
                description: How many pods to run. One writes, the others stand by
                  to take over, and all serve reads.
                format: int32
                maximum: 16
                minimum: 1
                type: integer
              rollups:
                description: Views that aggregate events by key, and stay exact through
                  reorgs.
                items:
                  description: Rollup is a view that aggregates events by key.
                  properties:
                    bucket:
                      description: Also groups by this period of the block's time,
                        in UTC.
                      enum:
                      - Minute
                      - Hour
                      - Day
                      - Week
                      - Month
                      type: string
                    from:
                      description: The events that feed the rollup. One event may
                        appear twice, as both sides of a transfer do in a balance.
                      items:
                        description: RollupSource feeds one event into a rollup.
                        properties:
                          columns:
                            additionalProperties:
                              type: string
                            description: |-
                              Maps the rollup's keys and values to the event's columns, where their names differ.
                              A leading minus negates a number: {account: from, balance: -value}.
                            maxProperties: 48
                            type: object
                          contract:
                            description: A contract of this spec.
                            type: string
                          event:
                            description: One of its events.
                            type: string
                        required:
                        - contract
                        - event
                        type: object
                      maxItems: 32
                      minItems: 1
                      type: array
                    keys:
                      description: The columns to group by.
                      items:
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: set
                    name:
                      description: The view's name. Lower snake case or kebab case.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must start with a lower-case letter, followed by
                          lower-case letters, digits, _ and -
                        rule: self.matches('^[a-z][a-z0-9_-]*$')
                    values:
                      description: The aggregated columns.
                      items:
                        description: RollupValue is one aggregated column.
                        properties:
                          aggregate:
                            description: How the events of a group are combined.
                            enum:
                            - Sum
                            - Count
                            - Min
                            - Max
                            - Last
                            type: string
                          name:
                            description: The column's name.
                            maxLength: 63
                            minLength: 1
                            type: string
                        required:
                        - aggregate
                        - name
                        type: object
                      maxItems: 32
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - from
                  - name
                  - values
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              signals:
                description: Signals on those pools.
                properties:
                  burst:
                    default: {}
                    description: The last 60 minutes have earned far more than the
                      pool's usual hour.
                    properties:
                      disabled:
                        description: Sends none of these signals.
                        type: boolean
                      hourlyOnly:
                        description: Judges only on the hour, which saves the calls
                          that are made every 5 minutes.
                        type: boolean
                      minPercentOfMedian:
                        default: 300
                        description: 'The fee yield of the last 60 minutes, in percent
                          of that of the median hour of the last 24: 300 is three
                          times.'
                        format: int32
                        minimum: 101
                        type: integer
                      minSwaps:
                        default: 20
                        description: The fewest swaps in those 60 minutes.
                        format: int32
                        minimum: 1
                        type: integer
                      minValueLocked:
                        default: 100000
                        description: The dollars that a pool must hold. Anything above
                          0 takes pools.stablecoins.
                        format: int64
                        minimum: 0
                        type: integer
                    type: object
                  cooldown:
                    default: 24h
                    description: |-
                      How long a pool stays quiet after a signal, in the chain's time, from 1h to 720h. Each kind, custom rule and
                      wallet has its own.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration from 1h to 720h, such as 24h
                      rule: self.matches('^([0-9]{1,5}(s|m|h))+$') && duration(self)
                        >= duration('1h') && duration(self) <= duration('720h')
                  depeg:
                    default: {}
                    description: Two tokens that should trade at a fixed rate do not.
                    properties:
                      disabled:
                        description: Sends none of these signals.
                        type: boolean
                      minDeviationBps:
                        default: 100
                        description: 'How far the price must be off its peg, in basis
                          points: 100 is 1%.'
                        format: int32
                        maximum: 10000
                        minimum: 1
                        type: integer
                      minValueLocked:
                        default: 100000
                        description: The dollars that a pool must hold. Anything above
                          0 takes pools.stablecoins.
                        format: int64
                        minimum: 0
                        type: integer
                      pairs:
                        description: Pegged pairs besides those of pools.stablecoins,
                          which are all pegged to each other.
                        items:
                          description: PeggedPair is two tokens of which one is worth
                            one of the other.
                          properties:
                            peg:
                              description: The address of the token that it follows,
                                in quotes.
                              maxLength: 42
                              type: string
                            token:
                              description: The token's address, in quotes.
                              maxLength: 42
                              type: string
                          required:
                          - peg
                          - token
                          type: object
                        maxItems: 256
                        type: array
                    type: object
                  group:
                    description: |-
                      Resources of one namespace and database that name the same group share one list of signals, in one order, and
                      each of them serves all of it. They must use one database role, which may create a schema.
                    maxLength: 30
                    type: string
                    x-kubernetes-validations:
                    - message: must start with a lower-case letter, followed by lower-case
                        letters, digits, _ and -
                      rule: self.matches('^[a-z][a-z0-9_-]*$')
                  liquidityPull:
                    default: {}
                    description: A pool loses much of its balances.
                    properties:
                      disabled:
                        description: Sends none of these signals.
                        type: boolean
                      hours:
                        default: 3
                        description: The balances are compared with the closes of
                          so many hours.
                        format: int32
                        maximum: 23
                        minimum: 2
                        type: integer
                      minDropPercent:
                        default: 50
                        description: How far the pool's balances must fall, in percent.
                        format: int32
                        maximum: 99
                        minimum: 1
                        type: integer
                      minValueLocked:
                        default: 100000
                        description: The dollars that a pool must hold. Anything above
                          0 takes pools.stablecoins.
                        format: int64
                        minimum: 0
                        type: integer
                    type: object
                  netApr:
                    default: {}
                    description: A range has earned well over the last 24 hours.
                    properties:
                      disabled:
                        description: Sends none of these signals.
                        type: boolean
                      minPercent:
                        default: 30
                        description: The best range's fees less its loss against holding,
                          as a rate for a year, in percent.
                        format: int32
                        minimum: 1
                        type: integer
                      minValueLocked:
                        default: 100000
                        description: The dollars that a pool must hold. Anything above
                          0 takes pools.stablecoins.
                        format: int64
                        minimum: 0
                        type: integer
                    type: object
                  rules:
                    description: |-
                      Rules of your own, each judged for every pool and hour. One that has a mistake shows in the condition
                      SignalsReady, and stops no other.
                    items:
                      description: SignalRule is a custom rule.
                      properties:
                        category:
                          description: An opportunity is judged as soon as the hour
                            has ended, and a risk once the hour is in the archive.
                          enum:
                          - opportunity
                          - risk
                          type: string
                        disabled:
                          description: Sends none of these signals.
                          type: boolean
                        expression:
                          description: 'A condition in CEL, such as: hour.volume_usd
                            > 5.0 * hour.value_locked_usd && best.net_apr > 0.5'
                          maxLength: 4096
                          minLength: 1
                          type: string
                        minValueLocked:
                          default: 100000
                          description: The dollars that a pool must hold. Anything
                            above 0 takes pools.stablecoins.
                          format: int64
                          minimum: 0
                          type: integer
                        name:
                          description: Goes into the column rule of its signals. Lower
                            snake case or kebab case.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must start with a lower-case letter, followed
                              by lower-case letters, digits, _ and -
                            rule: self.matches('^[a-z][a-z0-9_-]*$')
                      required:
                      - category
                      - expression
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  smartLp:
                    default: {}
                    description: A wallet that is listed, or has done well, opens
                      a position.
                    properties:
                      disabled:
                        description: Sends none of these signals.
                        type: boolean
                      minClosedPositions:
                        default: 5
                        description: The fewest closed positions of a wallet that
                          is ranked. Those that overlap in one pool count as one.
                        format: int32
                        minimum: 2
                        type: integer
                      minPositionValue:
                        default: 1000
                        description: The dollars with which a position must be opened,
                          to be reported or to count in the ranking.
                        format: int64
                        minimum: 1
                        type: integer
                      minValueLocked:
                        default: 100000
                        description: The dollars that a pool must hold. Anything above
                          0 takes pools.stablecoins.
                        format: int64
                        minimum: 0
                        type: integer
                      positionManagers:
                        description: |-
                          The contracts that issue positions as NFTs. The makers' own are known for the factories and PoolManagers of the
                          samples. A DEX that has none is left out of smart_lp.
                        items:
                          description: PositionManager is a NonfungiblePositionManager
                            or, on Uniswap v4, a PositionManager.
                          properties:
                            address:
                              description: Its address, in quotes.
                              maxLength: 42
                              type: string
                            dex:
                              description: The name of a DEX in pools.dexes.
                              maxLength: 40
                              type: string
                          required:
                          - address
                          - dex
                          type: object
                        maxItems: 64
                        type: array
                      rankingDays:
                        default: 30
                        description: For how many days a closed position counts in
                          the ranking.
                        format: int32
                        maximum: 365
                        minimum: 1
                        type: integer
                      top:
                        default: 20
                        description: How many of the best wallets are followed. 0
                          follows only those that are listed.
                        format: int32
                        maximum: 10000
                        minimum: 0
                        type: integer
                      wallets:
                        description: Wallets that are followed whatever their rank,
                          each address in quotes.
                        items:
                          maxLength: 42
                          type: string
                        maxItems: 10000
                        type: array
                    type: object
                type: object
              sinks:
                description: Webhooks and brokers that get every event, and every
                  retraction, at least once.
                items:
                  description: Sink is a webhook or broker that gets events.
                  properties:
                    events:
                      description: Contracts, such as usdc, or events of theirs, such
                        as usdc/Transfer. Defaults to all.
                      items:
                        maxLength: 256
                        minLength: 1
                        type: string
                      maxItems: 1024
                      type: array
                    from:
                      anyOf:
                      - type: integer
                      - type: string
                      default: latest
                      description: 'Where a new sink begins: latest, start or a block''s
                        number. A later edit does not move its cursor.'
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be latest, start, or a block number from 0 to
                          2147483647 without quotes
                        rule: 'type(self) in [int] ? self >= 0 && self <= 2147483647
                          : self in [''latest'', ''start'']'
                    kafka:
                      description: Produces to a Kafka topic, with the contract's
                        name as the key.
                      properties:
                        brokers:
                          description: Brokers to find the cluster by, as host:port.
                          items:
                            maxLength: 260
                            pattern: ^([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$
                            type: string
                          maxItems: 32
                          minItems: 1
                          type: array
                        sasl:
                          description: Logs in with a user name and a password.
                          properties:
                            mechanism:
                              description: PLAIN sends the password as it is, so use
                                it with tls.
                              enum:
                              - PLAIN
                              - SCRAM-SHA-256
                              - SCRAM-SHA-512
                              type: string
                            passwordFrom:
                              description: Takes the password from a Secret.
                              properties:
                                secretKeyRef:
                                  description: A key of a Secret in the resource's
                                    namespace.
                                  properties:
                                    key:
                                      description: The key within its data.
                                      maxLength: 253
                                      pattern: ^[A-Za-z0-9._-]+$
                                      type: string
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9][a-z0-9.-]*$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - secretKeyRef
                              type: object
                            username:
                              description: The user name.
                              maxLength: 256
                              minLength: 1
                              type: string
                            usernameFrom:
                              description: Takes the user name from a Secret.
                              properties:
                                secretKeyRef:
                                  description: A key of a Secret in the resource's
                                    namespace.
                                  properties:
                                    key:
                                      description: The key within its data.
                                      maxLength: 253
                                      pattern: ^[A-Za-z0-9._-]+$
                                      type: string
                                    name:
                                      description: The object's name.
                                      maxLength: 253
                                      pattern: ^[a-z0-9][a-z0-9.-]*$
                                      type: string
                                  required:
                                  - key
                                  - name
                                  type: object
                              required:
                              - secretKeyRef
                              type: object
                          required:
                          - mechanism
                          - passwordFrom
                          type: object
                          x-kubernetes-validations:
                          - message: set exactly one of username and usernameFrom
                            rule: has(self.username) != has(self.usernameFrom)
                        topic:
                          description: The topic, which must exist and must not be
                            compacted.
                          maxLength: 249
                          pattern: ^[A-Za-z0-9._-]+$
                          type: string
                      required:
                      - brokers
                      - topic
                      type: object
                    level:
                      default: latest
                      description: 'When an event is sent: as soon as it is stored
                        (latest), or once it is confirmed or finalized.'
                      enum:
                      - latest
                      - confirmed
                      - finalized
                      type: string
                    name:
                      description: 'Stands for the sink in status, logs and metrics,
                        and names its cursor: a sink under a new name starts afresh.'
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
                      type: string
                    nats:
                      description: Publishes to a NATS JetStream stream.
                      properties:
                        credentialsFrom:
                          description: Takes a .creds file from a Secret. A token,
                            or a user and a password, go in the URL instead.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                        subject:
                          description: Messages go to <subject>.<contract>.<event>,
                            so a stream must take <subject>.> in.
                          maxLength: 255
                          pattern: ^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$
                          type: string
                        url:
                          description: The URL. Use urlFrom for one that holds a password
                            or a key.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: Takes the URL from a Secret.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                      required:
                      - subject
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                    order:
                      default: chain
                      description: |-
                        chain sends a contract's events by position, once none before them is missing. commit sends them as they are
                        stored, the head before history.
                      enum:
                      - chain
                      - commit
                      type: string
                    rabbitmq:
                      description: Publishes to a RabbitMQ exchange.
                      properties:
                        exchange:
                          description: The exchange, which must exist. When left out,
                            routingKey names a queue.
                          maxLength: 255
                          pattern: ^[!-~]+$
                          type: string
                        routingKey:
                          description: The routing key of every message. Defaults
                            to <contract>.<event>.
                          maxLength: 255
                          pattern: ^[!-~]+$
                          type: string
                        url:
                          description: The URL. Use urlFrom for one that holds a password
                            or a key.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: Takes the URL from a Secret.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                      - message: set exchange, or routingKey to the name of a queue
                        rule: has(self.exchange) || has(self.routingKey)
                    signals:
                      description: |-
                        Sends the group's signals in place of events; {} sends all. from is then latest, start or a signal's id, and
                        level and order do not apply.
                      properties:
                        chains:
                          description: Chain ids. Defaults to all chains of the group.
                          items:
                            format: int64
                            type: integer
                          maxItems: 256
                          type: array
                        kinds:
                          description: Defaults to all kinds.
                          items:
                            enum:
                            - net_apr
                            - burst
                            - smart_lp
                            - liquidity_pull
                            - depeg
                            - custom
                            type: string
                          maxItems: 6
                          type: array
                      type: object
                    timeout:
                      default: 15s
                      description: How long to wait for a connection or an acknowledgement
                        before trying again.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a duration of 1s or more with its unit, such
                          as 30s
                        rule: self.matches('^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$')
                          && duration(self) >= duration('1s')
                    tls:
                      description: Requires TLS. {} trusts the system's authorities,
                        as an https://, amqps:// or tls:// URL does without it.
                      properties:
                        caFrom:
                          description: Takes PEM certificates from a Secret, to be
                            trusted in place of the system's.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                        certFrom:
                          description: Takes a PEM client certificate from a Secret.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                        keyFrom:
                          description: Takes that certificate's PEM key from a Secret.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set certFrom and keyFrom together
                        rule: has(self.certFrom) == has(self.keyFrom)
                    webhook:
                      description: Posts batches of messages, signed as Standard Webhooks
                        has it.
                      properties:
                        batchSize:
                          default: 100
                          description: The most messages in one request.
                          format: int32
                          maximum: 10000
                          minimum: 1
                          type: integer
                        headersFrom:
                          description: 'Takes further HTTP headers from a Secret,
                            as one "Name: value" on each line.'
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                        secretFrom:
                          description: |-
                            Takes the signing secret from a Secret: whsec_ and at least 24 bytes in base64. While it holds several, one on
                            each line, a request is signed with each.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                        url:
                          description: The URL. Use urlFrom for one that holds a password
                            or a key.
                          maxLength: 2048
                          type: string
                        urlFrom:
                          description: Takes the URL from a Secret.
                          properties:
                            secretKeyRef:
                              description: A key of a Secret in the resource's namespace.
                              properties:
                                key:
                                  description: The key within its data.
                                  maxLength: 253
                                  pattern: ^[A-Za-z0-9._-]+$
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  pattern: ^[a-z0-9][a-z0-9.-]*$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                          required:
                          - secretKeyRef
                          type: object
                      required:
                      - secretFrom
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of url and urlFrom
                        rule: has(self.url) != has(self.urlFrom)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of webhook, kafka, rabbitmq and nats
                    rule: '[has(self.webhook), has(self.kafka), has(self.rabbitmq),
                      has(self.nats)].exists_one(set, set)'
                  - message: 'a sink gets events or signals, not both: add a second
                      sink'
                    rule: '!has(self.signals) || !has(self.events)'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              suspend:
                description: Stops the pods and the probes, and with them all calls
                  to the endpoints. The rows stay.
                type: boolean
              verification:
                default: {}
                description: How much of the history is proven against receipts roots.
                properties:
                  callsPerDay:
                    description: |-
                      The most calls a day to spend on auditing and repairing history. Defaults to 20,000 for Sampled, and to
                      no limit for Full.
                    format: int64
                    minimum: 0
                    type: integer
                  mode:
                    default: Sampled
                    description: Sampled proves about 300 blocks of what each endpoint
                      served. Full proves every block, behind the fast path.
                    enum:
                    - Sampled
                    - Full
                    type: string
                type: object
            required:
            - chainId
            - endpoints
            type: object
            x-kubernetes-validations:
            - message: set contracts, pools or both
              rule: has(self.contracts) || has(self.pools)
            - message: signals need pools
              rule: '!has(self.signals) || has(self.pools)'
          status:
            default:
              observedGeneration: -1
            description: What the operator and the indexer have found.
            properties:
              conditions:
                description: |-
                  Ready, EndpointsReady, DatabaseReady, Synced and Backfilled; SignalsReady where there are pools; Reconciling
                  while a change is under way, and Stalled while someone must act. Ready does not wait for history.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              confirmedBlock:
                description: The block up to which rows count as confirmed.
                format: int64
                type: integer
              contracts:
                description: Each contract's progress.
                items:
                  description: ContractStatus is one contract's progress.
                  properties:
                    estimatedFinish:
                      description: When the backfill should end, at its present pace.
                      format: date-time
                      type: string
                    lastProvenBlock:
                      description: The block up to which every block has been proven
                        against its receipts root.
                      format: int64
                      type: integer
                    lastScannedBlock:
                      description: The block up to which the rows are stored without
                        a gap, and checked.
                      format: int64
                      type: integer
                    name:
                      description: The contract's name in the spec.
                      type: string
                    storedBlocks:
                      description: How many of totalBlocks have been read.
                      format: int64
                      type: integer
                    totalBlocks:
                      description: How many blocks there are to read.
                      format: int64
                      type: integer
                  required:
                  - lastProvenBlock
                  - lastScannedBlock
                  - name
                  - storedBlocks
                  - totalBlocks
                  type: object
                type: array
              endpoints:
                description: The verdict on each endpoint.
                items:
                  description: EndpointStatus is the verdict on one endpoint.
                  properties:
                    audit:
                      description: How well the history that it served has been checked.
                      properties:
                        blocks:
                          description: The sampled blocks with logs in which the endpoint
                            agreed with the receipts.
                          format: int64
                          type: integer
                        detectableLoss:
                          description: The share of damaged blocks that this sample
                            catches with 95% confidence, such as "1.0%".
                          type: string
                      required:
                      - blocks
                      type: object
                    message:
                      description: What was seen, and what to do about it.
                      type: string
                    name:
                      description: The endpoint's name in the spec.
                      type: string
                    probe:
                      description: The counts of the last probe.
                      properties:
                        answered:
                          description: Requests past the head that got a result.
                          format: int32
                          type: integer
                        inconclusive:
                          description: Rounds that proved nothing.
                          format: int32
                          type: integer
                        nextBlockAnswered:
                          description: Requests up to head+1 that got a result, which
                            is allowed.
                          format: int32
                          type: integer
                        overshoot:
                          description: How many blocks past the head were asked for.
                          format: int32
                          type: integer
                        refused:
                          description: Requests past the head that got an error while
                            their control succeeded.
                          format: int32
                          type: integer
                        rounds:
                          description: How many rounds were run.
                          format: int32
                          type: integer
                        time:
                          description: When the probe ran.
                          format: date-time
                          type: string
                      required:
                      - answered
                      - inconclusive
                      - nextBlockAnswered
                      - overshoot
                      - refused
                      - rounds
                      - time
                      type: object
                    ready:
                      description: Whether the endpoint may be used.
                      type: boolean
                    reason:
                      description: The verdict in a word, such as FailClosed, FailOpen,
                        WrongChain, Unreachable, Inconclusive or MissingLogs.
                      type: string
                  required:
                  - name
                  - ready
                  type: object
                type: array
              finalizedBlock:
                description: The block up to which rows are final.
                format: int64
                type: integer
              headBlock:
                description: The chain's newest block.
                format: int64
                type: integer
              indexedBlock:
                description: The newest block that the follower has stored.
                format: int64
                type: integer
              lag:
                description: How many blocks indexedBlock is behind headBlock, headDepth
                  included. Set by the operator.
                format: int64
                type: integer
              lastHandledReconcileAt:
                description: The value of the annotation chainindexer.dev/reconcile
                  that the operator last acted on.
                type: string
              lastReorg:
                description: The last reorg that was rolled back.
                properties:
                  ancestor:
                    description: The last block that both branches share.
                    format: int64
                    type: integer
                  depth:
                    description: How many blocks were taken back.
                    format: int64
                    type: integer
                  time:
                    description: When it was rolled back.
                    format: date-time
                    type: string
                required:
                - ancestor
                - depth
                - time
                type: object
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                type: integer
              requests:
                description: How the requests in the resource's annotations stand.
                items:
                  description: RequestStatus says how a request stands.
                  properties:
                    done:
                      description: Whether it has ended, for better or worse.
                      type: boolean
                    failed:
                      description: Whether it was refused, or could not be carried
                        out.
                      type: boolean
                    key:
                      description: The annotation, as name=value.
                      type: string
                    kind:
                      description: verify, rewind, rebuild, drop or reprobe.
                      type: string
                    outcome:
                      description: What was done, or why not.
                      type: string
                  required:
                  - done
                  - key
                  - kind
                  type: object
                type: array
              sinks:
                description: How far each sink has got.
                items:
                  description: SinkStatus says how far a sink has got.
                  properties:
                    block:
                      description: The block through which it has acknowledged all
                        that has been released to it.
                      format: int64
                      type: integer
                    delivered:
                      description: How many messages it has acknowledged.
                      format: int64
                      type: integer
                    message:
                      description: What went wrong, and what to do about it.
                      type: string
                    name:
                      description: The sink's name in the spec.
                      type: string
                    ready:
                      description: Whether the last attempt to reach it succeeded.
                      type: boolean
                    reason:
                      description: Its state in a word, such as Starting, Delivering,
                        Unreachable, Unauthorized, Unroutable, TooLarge or Refused.
                      type: string
                  required:
                  - name
                  - ready
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
