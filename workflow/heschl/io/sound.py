"""Sound files and the sound of films, in any format that FFmpeg decodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import soxr

from heschl.errors import InputError

SILENCE = 1e-4  # peak-to-peak; three steps of 16-bit audio
INVERTED = -0.2  # correlation with the loudest channel under which a channel is turned over
BLOCK = 2**16  # samples that are converted at once
BELIEVED = 2**28  # samples for which room is made on the word of a header
JUMP = 0.02  # seconds by which a film's time stamps must leap to count as a gap in its sound


@contextmanager
def _open(path: Path | str) -> Iterator[av.container.InputContainer]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such sound file. Check the path, or fetch the file.")
    # FFmpeg would take a colon in a relative name for a protocol, and follow a playlist's URLs.
    options = {"protocol_whitelist": "file"}
    if Path(path).suffix.lower() == ".wav":  # searching it for DTS takes longer than reading it
        options["max_probe_packets"] = "1"
    try:
        container = av.open(str(Path(path).absolute()), options=options)
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: not a readable sound file ({error.strerror}). Save it as WAV or FLAC."
        ) from error
    with container:
        yield container


def _stream(container: av.container.InputContainer, path: Path | str) -> av.AudioStream:
    streams = container.streams.audio
    if not streams or not streams[0].codec_context or not streams[0].codec_context.rate:
        raise InputError(f"{path}: holds no sound. Name the file that was played.")
    return streams[0]


def _stated_seconds(container: av.container.InputContainer, stream: av.AudioStream) -> float:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base


def _states_its_length(container: av.container.InputContainer, stream: av.AudioStream) -> bool:
    """Only these count their samples in the header; for an MP3, FFmpeg may just guess."""
    plain = container.format.name == "wav" and stream.codec_context.name.startswith("pcm")
    return bool(stream.duration) and (plain or container.format.name == "flac")


def has_sound(path: Path | str) -> bool:
    """Whether a film has a sound track."""
    with _open(path) as container:
        return bool(container.streams.audio)


def sound_blocks(path: Path | str) -> Iterator[np.ndarray]:
    """The sound in consecutive `(channel, sample)` blocks of float32.

    The sound of a film is timed from the film's start, with silence where its track has none.
    """
    with _open(path) as container:
        yield from _blocks(container, path)


def _blocks(container: av.container.InputContainer, path: Path | str) -> Iterator[np.ndarray]:
    stream = _stream(container, path)
    rate, stated = (
        stream.codec_context.rate,
        round(_stated_seconds(container, stream) * stream.codec_context.rate),
    )
    cover = av.stream.Disposition.attached_pic
    film = any(not video.disposition & cover for video in container.streams.video)
    origin = (container.start_time or 0) / av.time_base
    # AAC fills its last packet, and only an MP4 container knows where the sound ended.
    left = stated if stated and "mp4" in container.format.name else np.inf
    converter = av.AudioResampler("fltp", rate=rate, frame_size=None if film else BLOCK)
    done = 0
    try:
        for frame in _frames(container, stream, converter):
            block: np.ndarray = frame.to_ndarray()
            late = round((frame.time - origin) * rate) - done if film and frame.time else 0
            if late > (JUMP * rate if done else 0):
                left += 0 if done else late
                block = np.pad(block, ((0, 0), (late, 0)))
            block = block[:, : int(np.clip(left - done, 0, block.shape[1]))]
            done += block.shape[1]
            yield block
    except (av.FFmpegError, ValueError) as error:
        raise InputError(
            f"{path}: the sound is damaged at {done / rate:.1f} s or later. Copy it again."
        ) from error
    if _states_its_length(container, stream) and done < stated - 1:
        raise InputError(f"{path}: truncated to {done} of {stated} samples. Copy it again.")


def _frames(
    container: av.container.InputContainer, stream: av.AudioStream, converter: av.AudioResampler
) -> Iterator[av.AudioFrame]:
    for frame in container.decode(stream):
        yield from converter.resample(frame)
    yield from converter.resample(None)


def sound_seconds(path: Path | str, *, exact: bool = True) -> float:
    """The duration. If it must be `exact`, any file but WAV or FLAC is decoded to count it."""
    with _open(path) as container:
        stream = _stream(container, path)
        if not exact or _states_its_length(container, stream):
            return _stated_seconds(container, stream)
        rate = stream.codec_context.rate
    return sum(block.shape[1] for block in sound_blocks(path)) / rate


def sound_samples(path: Path | str) -> int:
    """About how many samples there are over all channels, from the header alone."""
    with _open(path) as container:
        stream = _stream(container, path)
        return (
            round(_stated_seconds(container, stream) * stream.codec_context.rate)
            * stream.codec_context.channels
        )


def read_audio(path: Path | str) -> tuple[np.ndarray, int]:
    """Read a sound as one channel.

    Returns
    -------
    audio
        `(sample,)` in float32: the mean of the channels. One that is the inverse of the loudest,
        and would cancel it, is turned over first.
    rate
        The sampling rate in Hz.
    """
    with _open(path) as container:
        rate = (stream := _stream(container, path)).codec_context.rate
        stated = int(np.clip(_stated_seconds(container, stream) * rate + 1, 0, BELIEVED))
    audio, products = _mixed_down(path, np.ones(1, np.float32), stated)
    if not audio.size:
        raise InputError(f"{path}: the sound is empty. Replace the file.")
    energy = products.diagonal()
    inverted = products[energy.argmax()] < INVERTED * np.sqrt(energy * energy.max())
    if inverted.any():
        audio, _ = _mixed_down(path, np.where(inverted, -1, 1).astype(np.float32), len(audio))
    if np.ptp(audio) < SILENCE:
        raise InputError(f"{path}: the sound is silent. Replace the file.")
    return audio, rate


def _mixed_down(
    path: Path | str, signs: np.ndarray, expected: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean over channels with these signs, and the channels' sums of products.

    It goes straight into one array, as joining blocks would need twice the memory.
    """
    audio, end, products = np.empty(expected, np.float32), 0, np.zeros((1, 1))
    for block in (block for block in sound_blocks(path) if block.size):
        if not np.isfinite(block).all():
            raise InputError(f"{path}: the sound holds NaN or infinite samples. Export it again.")
        start, end = end, end + block.shape[1]
        if end > len(audio):
            audio.resize(end + end // 8, refcheck=False)
        if len(block) == 1:
            audio[start:end] = block[0]
            continue
        audio[start:end] = np.resize(signs / len(block), len(block)) @ block
        centred = block - block.mean(axis=1, keepdims=True)
        products = products + centred @ centred.T
    return audio[:end], products


def resample(audio: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    """`(sample,)` at `new_rate`, anti-aliased and without delay."""
    return audio if rate == new_rate else soxr.resample(audio, rate, new_rate)
