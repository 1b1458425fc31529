package greeter

import (
	"context"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// An ordinary envtest suite. The test acts as the administrator, and the operator as $KUBEVOUCH_AS if that is set.
func TestGreeter(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	testEnv := &envtest.Environment{CRDDirectoryPaths: []string{"deploy/definition.yaml"}}
	cfg, err := testEnv.Start()
	must(err)
	t.Cleanup(func() { must(testEnv.Stop()) })
	admin, err := client.New(cfg, client.Options{})
	must(err)
	must(admin.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "greetings"}}))

	managerConfig := rest.CopyConfig(cfg)
	managerConfig.Impersonate.UserName = os.Getenv("KUBEVOUCH_AS")
	stopped := make(chan error)
	go func() { stopped <- Run(ctx, managerConfig, "greetings") }()
	t.Cleanup(func() { must(<-stopped) })

	key := client.ObjectKey{Namespace: "greetings", Name: "hello"}
	greeting := NewGreeting()
	expectMessage := func(want string) {
		t.Helper()
		isReconciled := func(ctx context.Context) (bool, error) {
			err := admin.Get(ctx, key, greeting)
			observed, _, _ := unstructured.NestedInt64(greeting.Object, "status", "observedGeneration")
			return observed == greeting.GetGeneration(), err
		}
		if err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 10*time.Second, true, isReconciled); err != nil {
			t.Fatalf("the Greeting was not reconciled: %v", err)
		}
		var configMap corev1.ConfigMap
		must(admin.Get(ctx, key, &configMap))
		if got := configMap.Data["message"]; got != want {
			t.Fatalf("the message is %q, want %q", got, want)
		}
	}

	greeting.SetNamespace(key.Namespace)
	greeting.SetName(key.Name)
	greeting.Object["spec"] = map[string]any{"name": "Ada"}
	must(admin.Create(ctx, greeting))
	expectMessage("Hello, Ada!")
	must(admin.Patch(ctx, greeting, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"name":"Bo"}}`))))
	expectMessage("Hello, Bo!")
}
