"""Drawn desktops: an editor beside a terminal, with whatever a test wants in them."""

from PIL import Image, ImageDraw, ImageFont

CODE = """import json
from pathlib import Path

from shop.tax_rates import rate_for


class Basket:
    def __init__(self, customer):
        self.customer = customer
        self.lines = []

    def add(self, item, count=1):
        if count > 0:
            self.lines.append((item, count))

    def save(self, folder):
        target = Path(folder) / "basket.json"
        target.write_text(json.dumps(self.lines))"""

# By what an answer has to name.
FAULTS = {
    "ZeroDivisionError": """$ python report.py
Traceback (most recent call last):
  File "/home/dev/shop/report.py", line 14, in <module>
    print(mean_price(orders))
  File "/home/dev/shop/price_stats.py", line 7, in mean_price
    return total / len(orders)
ZeroDivisionError: division by zero""",
    "KeyError": """$ python sync.py --all
Traceback (most recent call last):
  File "/srv/jobs/sync.py", line 52, in <module>
    main()
  File "/srv/jobs/sync.py", line 31, in main
    token = config["api_token"]
KeyError: 'api_token'""",
    "ModuleNotFoundError": """$ python -m plots
Traceback (most recent call last):
  File "/opt/lab/plots.py", line 3, in <module>
    import seaborn as sns
ModuleNotFoundError: No module named 'seaborn'""",
    "TypeError": """$ node server.js
/var/www/routes/user_list.js:18
  return users.map(toRow);
TypeError: Cannot read properties of undefined (reading 'map')
    at render (/var/www/routes/user_list.js:18:16)
    at main (/var/www/server.js:40:3)""",
}

DARK = ("#1e1f24", "#d8dae0")
LIGHT = ("#fafafa", "#202020")


def page(text, size, points=15, colours=DARK):
    picture = Image.new("RGB", size, colours[0])
    font = ImageFont.truetype("DejaVuSansMono.ttf", points)
    for row, line in enumerate(text.split("\n")):
        ImageDraw.Draw(picture).text((10, 8 + row * round(points * 1.3)), line, colours[1], font)
    return picture


def desktop(terminal, editor=CODE, size=(1920, 1080), points=15):
    width, height = size
    picture = Image.new("RGB", size, "#3b5b7a")
    pen, font = ImageDraw.Draw(picture), ImageFont.truetype("DejaVuSans.ttf", points - 1)
    pen.rectangle((0, 0, width, 28), "#15161a")
    pen.text((14, 6), "Activities", "white", font)
    pen.text((width // 2 - 40, 6), "Tue 14:32", "white", font)
    windows = (("basket.py - Editor", editor, LIGHT, 30), ("Terminal", terminal, DARK, width // 2 + 20))
    for title, text, colours, left in windows:
        pen.rectangle((left, 70, left + width // 2 - 51, 100), "#d0d2d6")
        pen.text((left + 12, 77), title, "black", font)
        picture.paste(page(text, (width // 2 - 50, height - 180), points, colours), (left, 100))
    return picture
