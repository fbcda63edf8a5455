"""What an application's first start loads, as programs for `python -c`."""

TORCH = "import torch"

_COMFYUI_MODULES = """
    torch torchvision torchsde numpy einops transformers.models.clip.tokenization_clip transformers.modeling_utils
    tokenizers sentencepiece safetensors.torch aiohttp.web yaml PIL.Image scipy.integrate scipy.ndimage scipy.stats
    tqdm.auto psutil alembic.command sqlalchemy.orm filelock av comfy_kitchen requests simpleeval blake3 kornia spandrel
    pydantic pydantic_settings
"""
_NODE_MODULES = """
    gguf google.protobuf.descriptor color_matcher matplotlib.pyplot mss cv2 imageio_ffmpeg numba colour rembg pixeloe
    transparent_background segment_anything skimage.transform piexif git dill huggingface_hub dateutil.parser mediapipe
    fvcore.nn yapf omegaconf ftfy addict yacs.config trimesh albumentations sklearn.cluster onnxruntime onnx ultralytics
    diffusers.pipelines.pipeline_utils accelerate clip_interrogator lark peft pymatting timm blend_modes loguru
    fairscale imageio joblib pilgram
"""

COMFYUI = "import " + ", ".join(_COMFYUI_MODULES.split())

#: ComfyUI goes on after a node that fails, and so does this.
NODES = f"""{COMFYUI}
for name in {_NODE_MODULES.split()}:
    try:
        __import__(name)
    except BaseException as error:
        print("cannot import", name, repr(error))
"""
