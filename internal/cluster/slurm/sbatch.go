package slurm

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
)

// Available returns an error unless this machine can submit jobs.
func Available() error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("sbatch is not on the PATH: run this on a Slurm cluster's login node, or print the script with --dry-run; " +
			"without Slurm, run tomogl recon --shard I/N on each machine")
	}
	return nil
}

// jobID matches what sbatch --parsable prints: a number, and perhaps the cluster's name.
var jobID = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?\s*$`)

// Queued is a job in the queue. Each cluster counts its jobs by itself.
type Queued struct {
	ID string
	// Cluster is empty unless sbatch was told to choose one.
	Cluster string
}

// Where returns the options that direct sbatch or scancel to the job's cluster.
func (q Queued) Where() []string {
	if q.Cluster == "" {
		return nil
	}
	return []string{"--clusters=" + q.Cluster}
}

// Submit queues a job. It returns what sbatch said beside the job's number too.
func Submit(ctx context.Context, j Job) (queued Queued, remarks string, err error) {
	// SBATCH_* variables beat a script's options, but not those on the command line.
	command := exec.CommandContext(ctx, "sbatch", append([]string{"--parsable"}, j.Options...)...)
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(j.Script()), &stdout, &stderr
	err = command.Run()
	remarks = strings.TrimSpace(stderr.String())
	// With --wait, sbatch ends with the status of the job that it did queue.
	if match := jobID.FindStringSubmatch(stdout.String()); match != nil {
		return Queued{match[1], match[2]}, remarks, nil
	}
	if err == nil {
		err = errors.New("it printed no job number")
	}
	return queued, "", fmt.Errorf("sbatch did not queue the job (%w): %s", err, strings.TrimSpace(remarks+"\n"+stdout.String()))
}

// Cancel takes a job that [Submit] queued out of the queue.
func Cancel(ctx context.Context, job Queued) error {
	args := append(job.Where(), job.ID)
	if said, err := exec.CommandContext(ctx, "scancel", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("scancel %s failed (%w): %s", strings.Join(args, " "), err, strings.TrimSpace(string(said)))
	}
	return nil
}
