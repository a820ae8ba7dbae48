# OP Mainnet: hourly figures for the pools of Uniswap v3 and v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# Pools from before the chain's regenesis in November 2021 have no PoolCreated log: list them under pools.
# It needs two Secrets:
#   kubectl create secret generic optimism-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: optimism-pools
spec:
  chainId: 10
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: optimism-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0x0b2C639c533813f4Aa9D7837CAf62653d097Ff85" # USDC
      - "0x94b008aA00579c1307B0EF2c499aD98a8ce58e58" # USDT
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0x1F98431c8aD98523631AE4a59f267346ea31F984"
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x9a13F98Cb987694C9F086b1F5eB990EeA8264Ec3"
        startBlock: 130947675
  signals: {} # every built-in kind, with its defaults
