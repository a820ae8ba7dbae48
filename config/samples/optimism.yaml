# OP Mainnet: OP and USDC transfers from now on.
# It needs two Secrets:
#   kubectl create secret generic optimism-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: optimism
spec:
  chainId: 10
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: optimism-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: op
      addresses: ["0x4200000000000000000000000000000000000042"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
    - name: usdc
      addresses: ["0x0b2C639c533813f4Aa9D7837CAf62653d097Ff85"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: latest
