package view

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/viper"

	"github.com/tomogl/tomogl/config"
	"github.com/tomogl/tomogl/internal/inventory"
	"github.com/tomogl/tomogl/internal/output"
	"github.com/tomogl/tomogl/internal/output/staging"
	"github.com/tomogl/tomogl/internal/setting"
)

// saveConfig writes the settings of one of the page's commands. The file that the viewer
// started from keeps those that are not the command's to say, as of the output and the machine.
func (b *bench) saveConfig(ctx context.Context, q request) (answer, error) {
	if err := checkWrites(q.Path); err != nil {
		return answer{}, err
	}
	format, err := setting.FileFormat(q.Path)
	if err != nil {
		return answer{}, err
	}
	var started config.Settings
	question, again := q.Path+" exists", sameFile(q.Path, b.given.ConfigFile())
	if again {
		question += ": it keeps the settings that the page lacks, but not its comments"
		if started, err = config.ReadFile(q.Path); err != nil {
			return answer{}, err
		}
	}
	if staging.Exists(q.Path) && q.Existing != replace {
		return answer{}, ask(question, replace)
	}
	return b.try(ctx, q, func(t *trial) (answer, error) {
		settings := t.whole.Only(onPage)
		if !q.Whole {
			settings = t.one.Over(settings.Only(func(*setting.Row) bool { return again }))
		}
		settings = settings.Over(setting.Values(started).Only(func(row *setting.Row) bool { return !onPage(row) }))
		document, said := viper.New(), []string{"wrote " + q.Path}
		document.SetConfigType(format)
		for _, row := range setting.Table() {
			if text := row.Flag(settings); text != "" {
				document.Set(row.Name, text)
			}
			if variable := setting.Variable(row.Name); onPage(row) && os.Getenv(variable) != "" && os.Getenv(variable) != row.Flag(settings) {
				said = append(said, "unset "+variable+" to use it, since that beats the file")
			}
		}
		files := inventory.Read(t.whole.From(""), t.recipe.Scan.Files...)
		files.Small = []output.File{{Path: q.Path, Overwrite: q.Existing == replace}}
		if err := files.Check(); err != nil {
			return answer{}, err
		}
		return answer{Facts: strings.Join(said, "; ")}, files.Small[0].Write(document.WriteConfigTo)
	})
}

func sameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}
