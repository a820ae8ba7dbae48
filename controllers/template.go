package controllers

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

const (
	// revisionAnnotation is a digest of the rest of a pod's template, which names its configuration.
	revisionAnnotation = v1alpha1.AnnotationPrefix + "revision"
	configFolder       = "/etc/chainindexer"
	configVolumeName   = "config"
	containerName      = "indexer"

	httpPortName, httpPort       = "http", 8080
	metricsPortName, metricsPort = "metrics", 9090
)

type podTemplate = corev1ac.PodTemplateSpecApplyConfiguration

// PodOptions are the settings that all indexer pods share.
type PodOptions struct {
	Image            string
	ImagePullPolicy  corev1.PullPolicy
	ImagePullSecrets []string
	Resources        corev1.ResourceRequirements
}

// podBuilder holds all that a resource's pods are made from.
type podBuilder struct {
	PodOptions
	ci *v1alpha1.ChainIndexer
	// secret names the Secret that holds the manifest.
	secret     string
	configMaps values
	// patch comes from checkedPatch.
	patch []byte
}

func (b podBuilder) indexer() (*podTemplate, error) {
	container := b.container().
		WithReadinessProbe(httpCheck("/readyz").WithPeriodSeconds(2)).
		// Reads arrive until the Service has dropped the pod on every node.
		WithLifecycle(corev1ac.Lifecycle().WithPreStop(corev1ac.LifecycleHandler().WithSleep(corev1ac.SleepAction().WithSeconds(2))))
	pod := b.pod(container)
	for _, domain := range []string{corev1.LabelHostname, corev1.LabelTopologyZone} {
		pod.WithTopologySpreadConstraints(corev1ac.TopologySpreadConstraint().
			WithTopologyKey(domain).WithMaxSkew(1).WithWhenUnsatisfiable(corev1.ScheduleAnyway).
			WithLabelSelector(selectorOf(b.ci, indexerComponent)).WithMatchLabelKeys(appsv1.DefaultDeploymentUniqueLabelKey))
	}
	return b.template(indexerComponent, pod)
}

func (b podBuilder) worker() (*podTemplate, error) {
	return b.template(workerComponent, b.pod(b.container().WithArgs("--worker")).WithRestartPolicy(corev1.RestartPolicyOnFailure))
}

func (b podBuilder) template(component string, pod *corev1ac.PodSpecApplyConfiguration) (*podTemplate, error) {
	overrides := b.overrides()
	pod.WithNodeSelector(overrides.NodeSelector)
	plain, err := json.Marshal(corev1ac.PodTemplateSpec().
		WithLabels(overrides.Labels).WithLabels(labelsOf(b.ci.Name, component)).WithAnnotations(overrides.Annotations).WithSpec(pod))
	if err != nil {
		return nil, err
	}
	patched, err := strategicpatch.StrategicMergePatch(plain, b.patch, corev1.PodTemplateSpec{})
	if err != nil {
		return nil, invalid(fmt.Errorf("spec.podTemplate.patch: %w", err))
	}
	var template podTemplate
	if err := json.Unmarshal(patched, &template); err != nil {
		return nil, err
	}
	return template.WithAnnotations(map[string]string{revisionAnnotation: fmt.Sprintf("%.8x", sha256.Sum256(patched))}), nil
}

func (b podBuilder) overrides() v1alpha1.PodTemplate {
	if b.ci.Spec.PodTemplate == nil {
		return v1alpha1.PodTemplate{}
	}
	return *b.ci.Spec.PodTemplate
}

func (b podBuilder) pod(container *corev1ac.ContainerApplyConfiguration) *corev1ac.PodSpecApplyConfiguration {
	pod := corev1ac.PodSpec().
		WithAutomountServiceAccountToken(false).
		WithEnableServiceLinks(false).
		WithSecurityContext(corev1ac.PodSecurityContext().
			WithRunAsNonRoot(true).
			WithSeccompProfile(corev1ac.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithContainers(container).
		WithVolumes(corev1ac.Volume().WithName(configVolumeName).WithProjected(b.configVolume()))
	for _, name := range b.ImagePullSecrets {
		pod.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(name))
	}
	return pod
}

func httpCheck(path string) *corev1ac.ProbeApplyConfiguration {
	return corev1ac.Probe().WithTimeoutSeconds(5).
		WithHTTPGet(corev1ac.HTTPGetAction().WithPath(path).WithPort(intstr.FromString(httpPortName)))
}

func (b podBuilder) container() *corev1ac.ContainerApplyConfiguration {
	requests, limits := b.resources()
	container := corev1ac.Container().
		WithName(containerName).
		WithImage(b.Image).
		WithImagePullPolicy(b.ImagePullPolicy).
		WithArgs("run", "--supervised", "-f", configFolder, "--listen", fmt.Sprint(":", httpPort), "--metrics-listen", fmt.Sprint(":", metricsPort)).
		WithPorts(
			corev1ac.ContainerPort().WithName(httpPortName).WithContainerPort(httpPort).WithProtocol(corev1.ProtocolTCP),
			corev1ac.ContainerPort().WithName(metricsPortName).WithContainerPort(metricsPort).WithProtocol(corev1.ProtocolTCP)).
		WithLivenessProbe(httpCheck("/healthz").WithPeriodSeconds(10).WithFailureThreshold(6)).
		WithVolumeMounts(corev1ac.VolumeMount().WithName(configVolumeName).WithMountPath(configFolder).WithReadOnly(true)).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(corev1ac.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(corev1ac.Capabilities().WithDrop("ALL")))
	if len(requests)+len(limits) > 0 { // The server does not record what is empty, so it would be applied at each pass.
		container.Resources = corev1ac.ResourceRequirements()
	}
	if len(requests) > 0 {
		container.Resources.WithRequests(requests)
	}
	if len(limits) > 0 {
		container.Resources.WithLimits(limits)
	}
	if limit := limits.Memory().Value(); limit > 0 {
		// The collector works harder from here on, before the kernel would kill the pod.
		container.WithEnv(corev1ac.EnvVar().WithName("GOMEMLIMIT").WithValue(strconv.FormatInt(limit/10*9, 10)))
	}
	if collector := b.ci.Spec.Monitoring.OTLPEndpoint; collector != "" {
		container.WithEnv(corev1ac.EnvVar().WithName("OTEL_EXPORTER_OTLP_ENDPOINT").WithValue(collector))
	}
	return container
}

// resources lets a default give way where it would put a request above its limit.
func (b podBuilder) resources() (requests, limits corev1.ResourceList) {
	requests, limits = corev1.ResourceList{}, corev1.ResourceList{}
	maps.Copy(requests, b.Resources.Requests)
	maps.Copy(limits, b.Resources.Limits)
	if own := b.overrides().Resources; own != nil {
		for name, request := range own.Requests {
			if limit, set := limits[name]; set && request.Cmp(limit) > 0 {
				limits[name] = request
			}
		}
		for name, limit := range own.Limits {
			if request, set := requests[name]; set && request.Cmp(limit) > 0 {
				requests[name] = limit
			}
		}
		maps.Copy(requests, own.Requests)
		maps.Copy(limits, own.Limits)
	}
	return requests, limits
}

// configVolume lays out a folder as manifest.Load reads it.
func (b podBuilder) configVolume() *corev1ac.ProjectedVolumeSourceApplyConfiguration {
	volume := corev1ac.ProjectedVolumeSource().WithSources(corev1ac.VolumeProjection().WithSecret(
		corev1ac.SecretProjection().WithName(b.secret).WithItems(corev1ac.KeyToPath().WithKey(manifestKey).WithPath(manifestKey))))
	for i, name := range slices.Sorted(maps.Keys(b.configMaps)) {
		copied := corev1ac.SecretProjection().WithName(copyName(b.secret, i))
		for _, key := range slices.Sorted(maps.Keys(b.configMaps[name])) {
			copied.WithItems(corev1ac.KeyToPath().WithKey(key).WithPath(path.Join(manifest.ConfigMapFolder, name, key)))
		}
		volume.WithSources(corev1ac.VolumeProjection().WithSecret(copied))
	}
	return volume
}
