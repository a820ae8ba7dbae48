# Arbitrum One: hourly figures for the pools of Uniswap v3, PancakeSwap v3 and Uniswap v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# It needs two Secrets:
#   kubectl create secret generic arbitrum-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: arbitrum-pools
spec:
  chainId: 42161
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: arbitrum-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0xaf88d065e77c8cC2239327C5EDb3A432268e5831" # USDC
      - "0xFd086bC7CD5C481DCC9C85ebE478A1C0b69FCbb9" # USDT0
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0x1F98431c8aD98523631AE4a59f267346ea31F984"
      - name: pancake
        protocol: pancakeswap-v3
        factory: "0x0BFbCF9fa4f9C56B0F40a671Ad40E0805A091865"
        startBlock: 101028949
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x360E68faCcca8cA495c1B759Fd9EEe466db9FB32"
        startBlock: 297842872
  signals: {} # every built-in kind, with its defaults
