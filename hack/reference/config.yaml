processor:
  ignoreTypes: ["ChainIndexerList$"]
  ignoreFields: ["TypeMeta$", "ObjectMeta$"]
render:
  kubernetesVersion: "1.34"
