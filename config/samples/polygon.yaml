# Polygon PoS: USDC transfers from now on.
# It needs two Secrets:
#   kubectl create secret generic polygon-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: polygon
spec:
  chainId: 137
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: polygon-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: usdc
      addresses: ["0x3c499c542cEF5E3811e1192ce70d8cC03d5c3359"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
