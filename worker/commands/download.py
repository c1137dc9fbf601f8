"""`newsalign download`"""

from pathlib import Path

import click

from models.interface import DEFAULT_ENCODER
from worker.commands.options.settings import setting, settings_file
from worker.commands.report import FOLDER


@click.command()
@click.argument("folder", type=FOLDER, required=False)
@setting(
    "--encoder",
    default=DEFAULT_ENCODER,
    help="english, multilingual, or an ONNX model's name on Hugging Face.",
)
@settings_file
def download(folder: Path | None, encoder: str) -> None:
    """Fetch the neural method's encoder ahead of time, into Hugging Face's cache.

    FOLDER gets a copy, to give as --encoder on a machine with no network.
    """
    from models.ranking.encoder import Encoder
    from models.ranking.encoder.files import copy_files

    files = Encoder(encoder).files  # loading the files shows that they work
    if folder:
        copy_files(files, folder)
    click.echo(f"The encoder is ready. Use --method neural --encoder {folder or encoder}", err=True)
