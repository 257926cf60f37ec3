package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

type httpProbe struct {
	HTTPGet struct{ Path string } `yaml:"httpGet"`
}

type container struct {
	Command, Args []string
	Liveness      httpProbe `yaml:"livenessProbe"`
	Readiness     httpProbe `yaml:"readinessProbe"`
	Mounts        []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
}

// manifest contains the fields of kubernetes.yaml that are required to simulate a Kubernetes node.
type manifest struct {
	Data files
	Spec struct {
		Template struct {
			Spec struct {
				Init       []container `yaml:"initContainers"`
				Containers []container
			}
		}
	}
}

// mapVolumePaths returns a copy of args with c's mount paths replaced by local volume directories, and 0.0.0.0:8080 by 127.0.0.1:0.
// Paths outside the volumes are not replaced, so using one fails the test.
func (e *testEnv) mapVolumePaths(c container, args ...string) []string {
	pairs := []string{"0.0.0.0:8080", "127.0.0.1:0"}
	for _, m := range c.Mounts {
		pairs = append(pairs, m.Path, e.root+"/volumes/"+m.Name)
	}
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.NewReplacer(pairs...).Replace(args[i])
	}
	return args
}

// writeVolume writes content to the file name in volume, as Kubernetes updates a ConfigMap or Secret:
// name is a symlink through ..data, and ..data is replaced atomically.
func (e *testEnv) writeVolume(volume, name, content string) {
	dir := e.root + "/volumes/" + volume
	version := fmt.Sprint("..", e.countPaths(dir+"/*"))
	e.writeFiles(dir, files{version + "/" + name: content})
	e.replaceSymlink(version, dir+"/..data")
	if e.countPaths(dir+"/"+name) == 0 {
		e.createSymlink("..data/"+name, dir+"/"+name)
	}
}

func TestKubernetesManifestStartsServer(t *testing.T) {
	t.Parallel()
	e := newTestEnv(t, nil)
	var m manifest
	for document := range strings.SplitSeq(e.readFile(repositoryRoot+"packaging/kubernetes.yaml"), "\n---\n") {
		requireNoError(t, yaml.Unmarshal([]byte(document), &m))
	}
	sync, server := m.Spec.Template.Spec.Init[0], m.Spec.Template.Spec.Containers[0]
	e.commitToRemote("kit", files{"a/SKILL.md": formatSkill("a", "Pinned")})
	e.runExpectingSuccess("add", "team/kit", "--yes")
	e.commitToRemote("kit", files{"a/SKILL.md": formatSkill("a", "Later")})
	e.writeVolume("lock", "skillmcp.lock", e.readFile(e.getUserLockPath()))
	e.writeVolume("settings", "server.yaml", e.mapVolumePaths(server, m.Data["server.yaml"])[0])
	e.writeVolume("tokens", "team", formatToken("first"))
	requireNoError(t, os.Mkdir(e.root+"/volumes/data", 0o755))
	image := strings.Fields(findMatches(`(?m)^ENV (.*)`, e.readFile(repositoryRoot+"packaging/Dockerfile"))[0])
	path := "PATH=" + filepath.Dir(programPath) + ":" + filepath.Dir(requireProgram(t, "git")) + ":/usr/bin:/bin"
	e.variables = slices.Concat(e.variables, e.mapVolumePaths(server, image...), []string{path, "HOME=/dev/null"}) // the home directory is not writable

	line := e.mapVolumePaths(sync, sync.Command...)
	first := exec.Command(line[0], line[1:]...)
	first.Env = e.variables
	e.requireSuccess(first)
	s := e.startListeningProcess(e.mapVolumePaths(server, server.Args...)...)
	e.waitUntil(func() bool { return s.getPath(server.Readiness.HTTPGet.Path).status == http.StatusOK })
	s.header.Set("Host", "skills.example.com")
	assertEqual(t, extractBody(s.connectAsCaller("first", modern).loadSkill("a")), "Pinned")

	e.writeVolume("tokens", "team", formatToken("second"))
	e.waitUntil(func() bool {
		return s.cloneWithToken(formatToken("first")).sendPing().status == http.StatusUnauthorized
	})
	s.header.Set("Host", "skillmcp")
	c := s.connectAsCaller("second", legacy)
	assertEqual(t, extractBody(c.loadSkill("a")), "Pinned")

	// A replica whose store is missing fails the readiness probe, and its errors do not reveal server paths.
	requireNoError(t, os.Rename(e.root+"/volumes/data/store", e.root+"/lost"))
	e.waitUntil(func() bool { return s.getPath(server.Readiness.HTTPGet.Path).status == http.StatusServiceUnavailable })
	assertEqual(t, s.getPath(server.Liveness.HTTPGet.Path).status, http.StatusOK)
	assertNotContains(t, c.callExpectingError("load_skill", object{"name": "a"}), e.root)
}
