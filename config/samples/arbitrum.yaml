# Arbitrum One: ARB and USDC transfers from now on.
# It needs two Secrets:
#   kubectl create secret generic arbitrum-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: arbitrum
spec:
  chainId: 42161
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: arbitrum-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: arb
      addresses: ["0x912CE59144191C1204E64559FE8253a0e49E6548"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
    - name: usdc
      addresses: ["0xaf88d065e77c8cC2239327C5EDb3A432268e5831"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
