package dicom_test

import (
	"testing"

	"github.com/tomogl/tomogl/internal/format/dicom"
	"github.com/tomogl/tomogl/internal/testkit/formattest"
	"github.com/tomogl/tomogl/internal/volume/store"
)

var open = formattest.Opener(func(file *store.File) (*store.Array, error) {
	image, err := dicom.Open(file)
	return image.Array, err
})

const sound = `
import pydicom
from pydicom import Dataset, uid
def save(name, a, values=None, syntax=uid.ExplicitVRLittleEndian, **more):
    d, icon = Dataset(), Dataset()
    d.file_meta = pydicom.dataset.FileMetaDataset()
    d.file_meta.TransferSyntaxUID, d.is_little_endian, d.is_implicit_VR = syntax, True, syntax == uid.ImplicitVRLittleEndian
    d.SOPClassUID, d.SOPInstanceUID, d.SpecificCharacterSet, d.PatientName = uid.CTImageStorage, '1.2', 'ISO_IR 192', 'Größe'
    d.Rows, d.Columns, d.NumberOfFrames, d.SamplesPerPixel = *a.shape[-2:], a.size // a.shape[-2] // a.shape[-1], 1
    d.BitsAllocated, d.BitsStored, d.PixelRepresentation = 8 * a.itemsize, 8 * a.itemsize, int(a.dtype.kind == 'i')
    # An image in a sequence of undefined length comes before the file's own.
    icon.Rows, icon.BitsAllocated, icon.PixelData, icon.is_undefined_length_sequence_item = 1, 8, b'ab', True
    d.IconImageSequence, d.PixelData = [icon], a.tobytes()
    d['IconImageSequence'].is_undefined_length = True
    d.update(more)
    d.save_as(name, write_like_original=False)
    want(name, a if values is None else values)
a = data((5, 8), 'i2')
save('signed', a)
save('bytes', data((5, 8), 'u1'))
save('frames', data((3, 5, 8), 'u2'), syntax=uid.ImplicitVRLittleEndian)
save('twelve', a, a << 4 >> 4, BitsStored=12)
save('scaled', a, (a / 2 - 1024).astype('f4'), RescaleSlope=0.5, RescaleIntercept=-1024)
`

func TestReadsWhatPydicomWrites(t *testing.T) {
	formattest.CheckAll(t, formattest.Generate(t, sound), open.Path)
}

func TestRefusals(t *testing.T) {
	folder := formattest.Generate(t, sound+`
cut('signed', 'short', -1)
cut('signed', 'headless', 300)
save('packed', a, syntax=uid.DeflatedExplicitVRLittleEndian)
save('colour', a, SamplesPerPixel=3)
save('tall', a, Rows=6)
save('enhanced', a, SharedFunctionalGroupsSequence=[Dataset()])`)
	formattest.CheckRefused(t, folder, open.Path, map[string]string{
		"short": "cut off", "headless": "cut off", "packed": "gdcmconv", "colour": "grey", "tall": "too short", "enhanced": "a file for each",
	})
}

func FuzzOpen(f *testing.F) { formattest.Fuzz(f, formattest.Generate(f, sound), open) }
