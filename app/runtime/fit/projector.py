"""What a model's image encoder takes: its weights, and the room in which it works on a screenshot."""

from dataclasses import dataclass

from app.runtime.fit.cache import Parameters
from app.runtime.fit.header import GgufHeader

# The engine sets room aside for a Qwen image of 46 by 46 tokens, a little over 1920x1080, but accepts twice
# that, and then allocates more in mid-request.
_QWEN_IMAGE_TOKENS = 46 * 46
_PATCHES_PER_TOKEN = 4
# These cut an image into tiles of their training size. Others take it whole.
_TILING = ("gemma3", "idefics3", "internvl", "ldp", "ldpv2", "llama4", "mlp", "resampler")
# Idefics3 stretches any picture to 13 tiles or so, and a CPU takes seconds for each. OCR supplies the small print.
_ONE_TILE_TOKENS = 128
_BEARABLE_SCORES = 256 * 1024**2
_FLOAT = 4


@dataclass(frozen=True)
class Projector:
    """The defaults are Qwen3.5's, for when only the file's size is known."""

    weights: int
    width: int = 1152
    inner_width: int = 4304
    heads: int = 16
    patches: int = _QWEN_IMAGE_TOKENS * _PATCHES_PER_TOKEN
    token_limit: int | None = _QWEN_IMAGE_TOKENS
    """The cap on an image's tokens that keeps it within `patches`."""
    token_limit_on_cpu: int | None = _QWEN_IMAGE_TOKENS

    @property
    def needs_flash_attention(self) -> bool:
        """Without it the encoder scores each pair of patches: over 4 GB for Qwen and a screenshot."""
        return self._scores > _BEARABLE_SCORES

    def size(self, flash_attention: bool = True) -> int:
        activations = self.patches * _FLOAT * (self.inner_width + 3 * self.width)
        return self.weights + activations + (0 if flash_attention else self._scores)

    @property
    def _scores(self) -> int:
        return self.heads * self.patches**2 * _FLOAT


def projector_of(header: GgufHeader) -> Projector:
    vision = Parameters.under("clip.vision", header.metadata)
    kind = str(header.metadata.get("clip.projector_type") or vision.values.get("projector_type", "mlp"))
    tile = (vision.number("image_size") // (vision.number("patch_size") or 1)) ** 2
    token_limit = _QWEN_IMAGE_TOKENS if kind.startswith("qwen") else None
    return Projector(
        weights=sum(tensor.size for tensor in header.tensors),
        width=vision.number("embedding_length"),
        inner_width=vision.number("feed_forward_length"),
        heads=vision.number("attention.head_count"),
        patches=tile if kind in _TILING else _QWEN_IMAGE_TOKENS * _PATCHES_PER_TOKEN,
        token_limit=token_limit,
        token_limit_on_cpu=_ONE_TILE_TOKENS if kind == "idefics3" else token_limit,
    )
