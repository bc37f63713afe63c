package glctx

import (
	"strings"
	"testing"
)

func TestOnlyGrantedGPUsAreUsed(t *testing.T) {
	// EGL's order is not that of the addresses.
	gpus := []identity{
		{vendor: "nvidia", bus: "0000:af:00.0", uuid: "aa11bb22", model: "A100"},
		{vendor: "nvidia", bus: "0000:3b:00.0", uuid: "cc33dd44", model: "A100"},
		{vendor: "amd", bus: "0000:18:00.0"}, {},
	}
	for _, c := range []struct {
		environment map[string]string
		want        string // + for each that is granted
	}{
		{nil, "++++"},
		{map[string]string{"CUDA_VISIBLE_DEVICES": "0"}, "-+++"},
		{map[string]string{"CUDA_VISIBLE_DEVICES": "1, 0", "ROCR_VISIBLE_DEVICES": ""}, "++-+"},
		{map[string]string{"CUDA_VISIBLE_DEVICES": "GPU-AA11-bb"}, "+-++"},
		{map[string]string{"CUDA_VISIBLE_DEVICES": "NoDevFiles"}, "--++"},
		{map[string]string{"ROCR_VISIBLE_DEVICES": "GPU-5f"}, "++++"},
		{map[string]string{"SLURM_JOB_ID": "7"}, "---+"},
		{map[string]string{"SLURM_JOB_ID": "7", "CUDA_VISIBLE_DEVICES": "1"}, "+--+"},
		{map[string]string{"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "2,3"}, "++-+"},
		{map[string]string{"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "0,1", "SLURM_STEP_GPUS": "1"}, "+-++"},
	} {
		if got, _ := granted(gpus, c.environment); got != c.want {
			t.Errorf("%v grants %s, want %s", c.environment, got, c.want)
		}
	}
}

// granted returns + for each GPU that is used, - for each that is withheld and = for a repeated entry, and the last reason.
func granted(gpus []identity, environment map[string]string) (marks, reason string) {
	for i := range gpus {
		err := withheld(gpus, i, func(name string) (string, bool) {
			value, ok := environment[name]
			return value, ok
		})
		switch {
		case isRepeat(gpus, i):
			marks += "="
		case err != nil:
			marks, reason = marks+"-", err.Error()
		default:
			marks += "+"
		}
	}
	return marks, reason
}

func TestANumberAmongUnlikeCardsIsNotGuessed(t *testing.T) {
	slow := identity{vendor: "nvidia", bus: "0000:01:00.0", uuid: "aa11", model: "T400"}
	fast := identity{vendor: "nvidia", bus: "0000:41:00.0", uuid: "bb22", model: "RTX 6000"}
	mesas := func(card identity) identity { return identity{vendor: "nvidia", bus: card.bus, foreign: true} }
	hidden := identity{vendor: "nvidia", uuid: "cc33"}
	const visible = "CUDA_VISIBLE_DEVICES"
	for _, c := range []struct {
		gpus         []identity
		environment  map[string]string
		want, reason string
	}{
		{[]identity{slow, fast}, map[string]string{visible: "0"}, "--", "CUDA_DEVICE_ORDER=PCI_BUS_ID"},
		{[]identity{slow, fast}, map[string]string{visible: "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "-+", "not grant"},
		{[]identity{slow, fast}, map[string]string{visible: "1", "SLURM_JOB_ID": "7"}, "-+", "not grant"},
		{[]identity{slow, fast}, map[string]string{visible: "1,0"}, "++", ""},
		{[]identity{slow, fast}, map[string]string{visible: "GPU-bb22"}, "-+", "not grant"},
		{[]identity{hidden, hidden}, map[string]string{visible: "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, "--", "UUID"},
		{[]identity{hidden}, map[string]string{visible: "0"}, "+", ""},
		// Mesa lists a card again, also one that NVIDIA's library hides. Alone, its entry stands for the card.
		{[]identity{fast, mesas(slow), mesas(fast)}, nil, "+==", ""},
		{[]identity{fast, mesas(slow), mesas(fast)}, map[string]string{visible: "0"}, "+==", ""},
		{[]identity{mesas(fast)}, map[string]string{visible: ""}, "-", "not grant"},
	} {
		if got, reason := granted(c.gpus, c.environment); got != c.want || !strings.Contains(reason, c.reason) {
			t.Errorf("%v grants %s of %v (%s), want %s (%s)", c.environment, got, c.gpus, reason, c.want, c.reason)
		}
	}
}
