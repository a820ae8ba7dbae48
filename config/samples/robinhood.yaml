# Robinhood Chain: WETH transfers from now on. The preset sets headDepth and logChunk for its fast blocks.
# It needs two Secrets:
#   kubectl create secret generic robinhood-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: robinhood
spec:
  chainId: 4663
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: robinhood-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: weth
      addresses: ["0x0Bd7D308f8E1639FAb988df18A8011f41EAcAD73"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
