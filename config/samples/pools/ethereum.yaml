# Ethereum: hourly figures for the pools of Uniswap v3, PancakeSwap v3 and Uniswap v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# It needs two Secrets:
#   kubectl create secret generic ethereum-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: ethereum-pools
spec:
  chainId: 1
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: ethereum-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48" # USDC
      - "0xdAC17F958D2ee523a2206206994597C13D831ec7" # USDT
      - "0x6B175474E89094C44Da98b954EedeAC495271d0F" # DAI
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0x1F98431c8aD98523631AE4a59f267346ea31F984"
        startBlock: 12369621
      - name: pancake
        protocol: pancakeswap-v3
        factory: "0x0BFbCF9fa4f9C56B0F40a671Ad40E0805A091865"
        startBlock: 16950686
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x000000000004444c5dc75cB358380D2e3dE08A90"
        startBlock: 21688329
  signals: {} # every built-in kind, with its defaults
