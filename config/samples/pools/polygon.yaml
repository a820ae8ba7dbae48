# Polygon PoS: hourly figures for the pools of Uniswap v3 and v4 that hold $100,000.
# Exact fees for the 48 hours before the first start take an endpoint that still has their state.
# It needs two Secrets:
#   kubectl create secret generic polygon-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: polygon-pools
spec:
  chainId: 137
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: polygon-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  pools:
    stablecoins:
      - "0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359" # USDC
      - "0xc2132D05D31c914a87C6611C10748AEb04B58e8F" # USDT
    dexes:
      - name: uniswap
        protocol: uniswap-v3
        factory: "0x1F98431c8aD98523631AE4a59f267346ea31F984"
        startBlock: 22757547
      - name: uniswap4
        protocol: uniswap-v4
        poolManager: "0x67366782805870060151383F4BbFF9daB53e5cD6"
        startBlock: 66980384
  signals: {} # every built-in kind, with its defaults
