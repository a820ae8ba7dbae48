# Base: hourly figures for the pools of Uniswap v3, PancakeSwap v3 and Uniswap v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# It needs two Secrets:
#   kubectl create secret generic base-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: base-pools
spec:
  chainId: 8453
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: base-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913" # USDC
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0x33128a8fC17869897dcE68Ed026d694621f6FDfD"
        startBlock: 1371680
      - name: pancake
        protocol: pancakeswap-v3
        factory: "0x0BFbCF9fa4f9C56B0F40a671Ad40E0805A091865"
        startBlock: 2912007
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x498581fF718922c3f8e6A244956aF099B2652b2b"
        startBlock: 25350988
  signals: {} # every built-in kind, with its defaults
