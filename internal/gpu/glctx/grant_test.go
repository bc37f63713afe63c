package glctx

import "testing"

func TestOnlyGrantedGPUsAreUsed(t *testing.T) {
	// EGL's order is not that of the addresses.
	gpus := []identity{
		{"nvidia", "0000:af:00.0", "aa11bb22"}, {"nvidia", "0000:3b:00.0", "cc33dd44"}, {"amd", "0000:18:00.0", ""}, {},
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
		got := ""
		for i := range gpus {
			err := withheld(gpus, i, func(name string) (string,
				bool) {
				value, ok := c.environment[name]
				return value, ok
			})
			got += map[bool]string{true: "+", false: "-"}[err == nil]
		}
		if got != c.want {
			t.Errorf("%v grants %s, want %s", c.environment, got, c.want)
		}
	}
}
