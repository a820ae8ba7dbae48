# BNB Smart Chain: USDT and WBNB transfers from now on.
# It needs two Secrets:
#   kubectl create secret generic bsc-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: bsc
spec:
  chainId: 56
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: bsc-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: usdt
      addresses: ["0x55d398326f99059fF775485246999027B3197955"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
    - name: wbnb
      addresses: ["0xbb4CdB9CBd36B01bD1cBaEBF2De08d9173bc095c"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
