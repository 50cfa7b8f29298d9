"""Pictures for tests, and the ones that a request holds."""

import base64
import io

from PIL import Image, ImageDraw


def draw_disc(path, colour="red", size=(320, 240)):
    picture = Image.new("RGB", size, "white")
    ImageDraw.Draw(picture).circle((size[0] / 2, size[1] / 2), min(size) / 3, fill=colour)
    picture.save(path)
    return path


def opened(data_url):
    return Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


def sent_images(request):
    parts = [part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"]]
    return [opened(part["image_url"]["url"]) for part in parts if part["type"] == "image_url"]
