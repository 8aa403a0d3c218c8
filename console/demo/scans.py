"""Pictures of text that look cut from a scanned page: grain, a slant, ragged ink and a ruled line."""

from base64 import b64encode
from random import Random
from xml.sax.saxutils import escape

FONTS = (
    "Georgia, 'Times New Roman', 'Liberation Serif', serif",
    "'Courier New', 'Liberation Mono', monospace",
    "Helvetica, Arial, 'Liberation Sans', sans-serif",
)
PAPERS = ("#efeadb", "#ecece6", "#f2efe6")
PICTURE = """\
<svg xmlns="http://www.w3.org/2000/svg" width="190" height="34" viewBox="0 0 190 34">\
<filter id="grain"><feTurbulence type="fractalNoise" baseFrequency=".8" numOctaves="2" seed="{seed}"/>\
<feColorMatrix values="0 0 0 0 .3 0 0 0 0 .27 0 0 0 0 .2 .55 0 0 0 -.2"/></filter>\
<filter id="ink"><feTurbulence type="fractalNoise" baseFrequency=".6" seed="{seed}"/>\
<feDisplacementMap in="SourceGraphic" scale=".7" xChannelSelector="R" yChannelSelector="G"/>\
<feGaussianBlur stdDeviation="{blur}"/></filter>\
<filter id="wet" x="-1" y="-1" width="3" height="3"><feGaussianBlur stdDeviation="1.6"/></filter>\
<rect width="190" height="34" fill="{paper}"/><rect width="190" height="34" filter="url(#grain)"/>\
<g transform="rotate({slant:.2f} 95 17)" filter="url(#ink)">\
<path d="M0 29.5H190" stroke="#57524a" stroke-opacity=".35" stroke-width=".7"/>\
<text x="{left}" y="22" font-family="{font}" font-size="{size}" fill="#23201c">{text}</text></g>\
{stain}</svg>"""
STAIN = '<ellipse cx="{x}" cy="18" rx="13" ry="10" fill="#8a6232" fill-opacity=".3" filter="url(#wet)"/>'


def crop(text: str, page: int, *, stained: bool = False) -> str:
    """A data: URL. Crops of one page share its paper, type and slant."""
    chance = Random(f"{page} {text}")
    left = chance.randint(8, 14)
    picture = PICTURE.format(
        seed=chance.randrange(1000),
        blur=0.55 if stained else 0.3,
        paper=PAPERS[page % len(PAPERS)],
        slant=Random(page).uniform(-1.2, 1.2),
        left=left,
        font=FONTS[page % len(FONTS)],
        size=min(16, 270 // len(text)),
        text=escape(text),
        stain=STAIN.format(x=left + 26) if stained else "",
    )
    return f"data:image/svg+xml;base64,{b64encode(picture.encode()).decode()}"
