# A small stand-in for KServe's CRD. It names the fields that the tests use, so that the API server
# refuses a misspelt one.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inferenceservices.serving.kserve.io
spec:
  group: serving.kserve.io
  scope: Namespaced
  names: {kind: InferenceService, plural: inferenceservices, singular: inferenceservice}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                predictor:
                  type: object
                  properties:
                    annotations: {type: object, additionalProperties: {type: string}}
                    labels: {type: object, additionalProperties: {type: string}}
                    nodeSelector: {type: object, additionalProperties: {type: string}}
                    minReplicas: {type: integer}
                    maxReplicas: {type: integer}
                    serviceAccountName: {type: string}
                    priorityClassName: {type: string}
                    automountServiceAccountToken: {type: boolean}
                    deploymentStrategy: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    model: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    containers:
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    tolerations:
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    imagePullSecrets:
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
