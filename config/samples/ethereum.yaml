# Ethereum: every USDC transfer since its deployment, and WETH deposits and withdrawals from now on.
# It needs two Secrets:
#   kubectl create secret generic ethereum-rpc --from-literal=url=https://...
#   kubectl create secret generic postgres-app --from-literal=uri=postgres://user:password@host/database
apiVersion: chainindexer.dev/v1alpha1
kind: ChainIndexer
metadata:
  name: ethereum
spec:
  chainId: 1
  endpoints:
    - name: main
      urlFrom:
        secretKeyRef: {name: ethereum-rpc, key: url}
  database:
    urlFrom:
      secretKeyRef: {name: postgres-app, key: uri}
  contracts:
    - name: usdc
      addresses: ["0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"]
      abi: {standard: erc20}
      events: [Transfer]
      startBlock: 6082465
    - name: weth
      addresses: ["0xC02aaA39b223FE8D0A0e5C4F27eAD9083C756Cc2"]
      abi:
        signatures:
          - Deposit(address indexed dst, uint256 wad)
          - Withdrawal(address indexed src, uint256 wad)
      startBlock: latest
