# All that a Modelberth host needs. Replace "models" with your namespace, here and in the last
# binding's name, and run the host as this ServiceAccount. The host never reads a Secret.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: modelberth
  namespace: models
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: modelberth
  namespace: models
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
  - apiGroups: [serving.kserve.io]
    resources: [inferenceservices]
    verbs: [get, list, create, update, delete]
  # Whether the pods that serve are this version's.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  # Why a pod does not start, and what it said.
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: modelberth
  namespace: models
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: modelberth
subjects:
  - kind: ServiceAccount
    name: modelberth
    namespace: models
---
# Optional, and read-only. Without it, plan() can't tell which GPUs the cluster has, so it skips no
# variant, and it reports a missing namespace as missing permissions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: modelberth
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: modelberth-models
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: modelberth
subjects:
  - kind: ServiceAccount
    name: modelberth
    namespace: models
