package device

import (
	"context"
	"errors"
	"fmt"

	"github.com/tomogl/tomogl/recon"
)

// failure is an error that is the GPU's own, so that the CPU would not have met it.
type failure struct {
	error
	remedy string
}

func (f failure) Error() string { return f.error.Error() + f.remedy }
func (f failure) Unwrap() error { return f.error }

// anywhere reports whether an error would have ended the work on any device.
func anywhere(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, recon.ErrDiverged)
}

// blame marks an error of a GPU's work as its failure.
func (o *Opened) blame(ctx context.Context, err error) error {
	switch {
	case err == nil || len(o.gpus) == 0 || anywhere(ctx, err):
		return err
	case o.standby == nil:
		return failure{err, "; --backend cpu gives the same bits"}
	}
	return failure{error: err}
}

// Failed reports whether an error is a GPU's own.
func Failed(err error) bool { return errors.As(err, new(failure)) }

// Standby returns the CPU, which does what a GPU cannot. It is nil if the user asked for the GPU, or there is none.
func (o *Opened) Standby() *Opened { return o.standby }

// Instead words why the CPU does the work.
func Instead(reason error) string { return fmt.Sprintf("using the CPU, because %v", reason) }

// Check returns why a lone GPU cannot run a plan, if that can be told beforehand.
func (o *Opened) Check(plan *recon.Plan) error {
	if o.team != nil || len(o.gpus) == 0 {
		return nil
	}
	return o.gpus[0].Check(plan)
}

// Reconstruct implements [recon.Backend]. See [Failed].
func (o *Opened) Reconstruct(ctx context.Context, dst []float32, plan *recon.Plan, scan recon.Scan) (recon.Stats, error) {
	if err := plan.Check(dst, scan); err != nil {
		return recon.Stats{}, err
	}
	stats, err := o.Backend.Reconstruct(ctx, dst, plan, scan)
	return stats, o.blame(ctx, err)
}

// Project is [recon.Project], on the first of several devices. See [Failed].
func (o *Opened) Project(ctx context.Context, dst []float32, plan *recon.Plan, volume []float32) error {
	backend := o.Backend
	if o.team != nil {
		backend = o.team.members[0].Backend
	}
	projecting, can := backend.(recon.Projecting)
	if !can {
		return errors.New("--backend reference has no projector: use cpu or gpu")
	}
	_, err := recon.Project(ctx, projecting, dst, plan, volume)
	return o.blame(ctx, err)
}

// Close implements [recon.Backend].
func (o *Opened) Close() error {
	if o.standby != nil && o.team == nil { // a team closes its own
		defer o.standby.Close()
	}
	return o.Backend.Close()
}
