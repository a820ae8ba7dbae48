# BNB Smart Chain: hourly figures for the pools of Uniswap v3, PancakeSwap v3 and Uniswap v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# It needs two Secrets:
#   kubectl create secret generic bsc-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: bsc-pools
spec:
  chainId: 56
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: bsc-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0x55d398326f99059fF775485246999027B3197955" # USDT
      - "0x8AC76a51cc950d9822D68b83fE1Ad97B32Cd580d" # USDC
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0xdB1d10011AD0Ff90774D0C6Bb92e5C5c8b4461F7"
        startBlock: 12369621
      - name: pancake
        protocol: pancakeswap-v3
        factory: "0x0BFbCF9fa4f9C56B0F40a671Ad40E0805A091865"
        startBlock: 26956207
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x28e2Ea090877bF75740558f6BFB36A5ffeE9e9dF"
        startBlock: 45970610
  signals: {} # every built-in kind, with its defaults
