# Robinhood Chain: hourly figures for the pools of Uniswap v3, PancakeSwap v3 and Uniswap v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# It needs two Secrets:
#   kubectl create secret generic robinhood-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: robinhood-pools
spec:
  chainId: 4663
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: robinhood-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0x5fc5360D0400a0Fd4f2af552ADD042D716F1d168" # USDG
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0x1f7d7550b1b028f7571e69a784071f0205fd2efa"
      - name: pancake
        protocol: pancakeswap-v3
        factory: "0x0BFbCF9fa4f9C56B0F40a671Ad40E0805A091865"
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x8366a39cc670b4001a1121b8f6a443a643e40951"
  signals: {} # every built-in kind, with its defaults
