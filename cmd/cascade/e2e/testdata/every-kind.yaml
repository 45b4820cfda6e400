# One object of each built-in kind that can be created and deleted. Its name must not collide with another test's.
{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: lone}}
---
{apiVersion: v1, kind: Event, metadata: {name: one}, involvedObject: {kind: Pod, name: one, namespace: NAMESPACE}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: one}, spec: {limits: []}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: every-kind}}
---
{apiVersion: v1, kind: Node, metadata: {name: every-kind}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: one}, spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: every-kind}, spec: {storageClassName: other, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: csi.example.com, volumeHandle: disk-1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: one}, spec: {containers: [{name: app, image: app}]}}
---
{apiVersion: v1, kind: PodTemplate, metadata: {name: one}, template: {spec: {containers: [{name: app, image: app}]}}}
---
{apiVersion: v1, kind: ReplicationController, metadata: {name: one}, spec: {replicas: 0, template: {metadata: {labels: {app: rc}}, spec: {containers: [{name: app, image: app}]}}}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: one}}
---
{apiVersion: v1, kind: Secret, metadata: {name: one}, stringData: {key: value}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: one}}
---
{apiVersion: v1, kind: Service, metadata: {name: one}, spec: {ports: [{port: 80}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: every-kind}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: every-kind}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: every-kind}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nones]}]}
  validations: [{expression: "true"}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: every-kind}, spec: {policyName: every-kind, validationActions: [Deny]}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.every-kind.example.com}
spec:
  group: every-kind.example.com
  scope: Cluster
  names: {plural: gadgets, kind: Gadget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.local.example.com}, spec: {group: local.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1}}
---
{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: one}, revision: 1, data: {some: state}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: one}, spec: {selector: {matchLabels: {app: ds}}, template: {metadata: {labels: {app: ds}}, spec: {nodeSelector: {place: nowhere}, containers: [{name: app, image: app}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: one}, spec: {paused: true, selector: {matchLabels: {app: deploy}}, template: {metadata: {labels: {app: deploy}}, spec: {containers: [{name: app, image: app}]}}}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: one}, spec: {replicas: 0, selector: {matchLabels: {app: rs}}, template: {metadata: {labels: {app: rs}}, spec: {containers: [{name: app, image: app}]}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: one}, spec: {replicas: 0, selector: {matchLabels: {app: sts}}, template: {metadata: {labels: {app: sts}}, spec: {containers: [{name: app, image: app}]}}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: one}, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: one}, spec: {suspend: true, schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: one}, spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
---
{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: every-kind}, spec: {signerName: example.com/none, usages: [client auth], request: REQUEST}}
---
{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: one}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: one}, addressType: IPv4, endpoints: []}
---
{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: two}, eventTime: "2026-01-01T00:00:00.000000Z", type: Normal, action: Test, reason: Test, reportingController: example.com/test, reportingInstance: one, regarding: {kind: Pod, name: one, namespace: NAMESPACE}}
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: every-kind}, spec: {priorityLevelConfiguration: {name: every-kind}}}
---
{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: every-kind}, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: every-kind}, spec: {controller: example.com/none}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: one}, spec: {defaultBackend: {service: {name: none, port: {number: 80}}}}}
---
{apiVersion: networking.k8s.io/v1, kind: IPAddress, metadata: {name: 192.0.2.7}, spec: {parentRef: {group: example.com, resource: nones, name: none}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: one}, spec: {podSelector: {}}}
---
{apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, metadata: {name: every-kind}, spec: {cidrs: [198.51.100.0/24]}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: every-kind}, handler: none}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: every-kind}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: every-kind}, roleRef: {kind: ClusterRole, name: every-kind}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: one}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: one}, roleRef: {kind: Role, name: one}}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: every-kind}, spec: {}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: one}, spec: {}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {}}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: every-kind}, spec: {driver: example.com, allNodes: true, pool: {name: one, generation: 1, resourceSliceCount: 1}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: every-kind}, value: 1}
---
{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: every-kind}, spec: {}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: every-kind}, spec: {drivers: []}}
---
{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: one}, storageClassName: every-kind}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: every-kind}, provisioner: example.com/none}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: every-kind}, spec: {attacher: example.com, nodeName: none, source: {persistentVolumeName: none}}}
---
{apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: {name: every-kind}, driverName: example.com, parameters: {speed: high}}
