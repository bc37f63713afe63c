package fits_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/fits"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
)

var open = formattest.Opener(fits.Open).Path

const sound = `
from astropy.io import fits
def save(name, a, meant=None, **cards):
    image = fits.PrimaryHDU(a.copy())
    image.header.update(cards)
    image.writeto(name)
    want(name, a if meant is None else meant)
for t in TYPES:
    if t != 'f2':
        save('type-' + t, data((5, 7), t))
save('cube', data((3, 5, 7)), **{'KEY%d' % i: 'a / b' for i in range(50)})
a = data((5, 7), 'i2')
save('scaled', a, a * 0.25 + 3, BSCALE=0.25, BZERO=3)
save('blank', a, np.where(a == a[0, 0], np.frombuffer(bytes.fromhex('010000000000f87f'))[0], a), BLANK=int(a[0, 0]))
fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(a)]).writeto('extension')
want('extension', a)
`

func TestReadsWhatAstropyWrites(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('scaled', 'short', 2900)
cut('scaled', 'header', 2000)
fits.CompImageHDU(a).writeto('rice')
fits.BinTableHDU(np.zeros(3, 'i2,f4')).writeto('rows')
`)
	formattest.CheckRefused(t, folder, open, map[string]string{"short": "cut off", "header": "cut off", "rice": "funpack", "rows": "no FITS image"})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), fits.Open) }
