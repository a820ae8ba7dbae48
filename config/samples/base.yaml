# Base: every USDC transfer, and the swaps of every Uniswap v3 pool.
# It needs two Secrets:
#   kubectl create secret generic base-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: base
spec:
  chainId: 8453
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: base-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: usdc
      addresses: ["0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: 2797221
      indexes: [[from], [to]]
    - name: pool
      factory:
        address: "0x33128a8fC17869897dcE68Ed026d694621f6FDfD"
        event: PoolCreated(address indexed token0, address indexed token1, uint24 indexed fee, int24 tickSpacing, address pool)
        argument: pool
      abi: {standard: uniswap-v3-pool}
      events: [Swap]
      startBlock: 1371680
