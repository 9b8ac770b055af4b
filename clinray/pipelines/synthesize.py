"""A synthetic hospital, written out."""

from clinray.errors import InputError
from clinray.options.job import SynthesizeOptions
from clinray.pipelines.runtime.folder import lasting
from clinray.records.synthetic.hospital import write_hospital


def run(options: SynthesizeOptions) -> None:
    out = lasting(options.out)
    if out.children() or (out.exists() and not out.is_folder()):
        raise InputError(f"{out} already holds something; choose another --out")
    write_hospital(out, options.patients, options.seed)
    print(f"{options.patients:,} synthetic patients: {out}")
