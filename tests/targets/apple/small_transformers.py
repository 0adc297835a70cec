"""Small transformers in the text IR, spelled as coremltools spells Hugging Face's."""

import numpy as np

WIDTH, HEADS, KV_HEADS, HEAD, CACHE, LAYERS = 16, 4, 2, 4, 24, 2


class Text:
    def __init__(self, signature, *flexible):
        self.lines = ["seamline-ir 1", 'format "mlprogram"', f"func main({signature}) {{"]
        self.lines += ['@opset: "ios18"', *(f"flexible {line}" for line in flexible)]
        self.random = np.random.default_rng(0)

    def op(self, call, name=None):
        name = f"%{name or f'v{len(self.lines)}'}"
        self.lines.append(f"{name} = mil.{call}")
        return name

    def weight(self, *shape):
        name = f"%w{len(self.lines)}"
        values = self.random.uniform(-0.5, 0.5, shape).astype(np.float16).ravel().tolist()
        self.lines.append(f"const {name}: fp16{list(shape)} = {values}")
        return name

    def linear(self, x, outputs, name=None):
        return self.op(f"linear({x}, {self.weight(outputs, WIDTH)}, {self.weight(outputs)})", name)

    def size(self, x, axis):
        return self.op(f"gather({self.op(f'shape({x})')}, {axis})")

    def vector(self, *entries):
        return self.op(f"concat({', '.join(map(str, entries))}, axis: 0)")

    def heads(self, x, count, batch=1):
        shape = self.vector(batch, -1, count, HEAD)
        split = self.op(f"reshape({self.linear(x, count * HEAD)}, {shape})")
        return self.op(f"transpose({split}, [0, 2, 1, 3])")

    def attend(self, x, q, k, v, mask, fused):
        if fused:
            mixed = self.op(f"scaled_dot_product_attention({q}, {k}, {v}, attn_mask: {mask})")
        else:
            scores = self.op(f"matmul({q}, {k}, transpose_y: true)")
            if mask:
                scores = self.op(f"add({scores}, {mask})")
            mixed = self.op(f"matmul({self.op(f'softmax({scores})')}, {v})")
        mixed = self.op(f"transpose({mixed}, [0, 2, 1, 3])")
        shape = self.vector(self.size(mixed, 0), self.size(mixed, 1), WIDTH)
        return self.op(f"add({x}, {self.linear(self.op(f'reshape({mixed}, {shape})'), WIDTH)})")

    def save(self, seamline, path, output):
        text = path.with_suffix(".slir")
        text.write_text("\n".join([*self.lines, f"return {output}", "}", ""]))
        seamline.run("opt", text, "-o", path)
        return path


def flags(*values):
    return f"bool[{len(values)}]({list(values)})"


def decoder(seamline, path, fused=True, flat_mask=False, masked=True, window=False, vocabulary=50):
    """Stateful. Its position is the length of its mask, less the number of tokens."""
    state = f"state<fp16[{LAYERS},1,{KV_HEADS},{CACHE},{HEAD}]>"
    free, one = f"range 1 {CACHE}", "range 1 1"
    t = Text(
        f"%ids: int32[1,?], %mask: {'int32[1,?]' if flat_mask else 'fp16[1,1,?,?]'}, "
        f"%keys: {state}, %values: {state}",
        f"%ids default [1, 1] {one} {free}",
        f"%mask default [1, 1] {one} {free}"
        if flat_mask
        else f"%mask default [1, 1, 1, 1] {one} {one} {free} {free}",
    )
    end = t.size("%mask", 1 if flat_mask else 3)
    begin = t.op(f"sub({end}, {t.size('%ids', 1)})")
    positions = t.op(f"range_1d(start: {begin}, end: {end}, step: 1)")
    x = t.op(f"gather({t.weight(50, WIDTH)}, %ids)")
    if window:  # as GPT-2 slices a table by the position
        table = t.weight(CACHE, HEAD)
        turn = t.op(f"slice_by_index({table}, {t.vector(begin, 0)}, {t.vector(end, HEAD)})")
    else:
        turn = t.op(f"gather({t.weight(CACHE, HEAD)}, {positions})")
    mask = "%mask"
    if flat_mask:
        seen = t.op(f"range_1d(start: 0, end: {end}, step: 1)")
        future = t.op(f"greater({seen}, {t.op(f'expand_dims({positions}, [1])')})")
        absent = t.op("equal(%mask, 0)")
        hidden = t.op(f"expand_dims({t.op(f'logical_or({future}, {absent})')}, [0, 1])")
        hidden = t.op(f'cast({hidden}, "fp16")')
        mask = t.op(f"mul({hidden}, fp16[](-10000.0))")

    def cached(name, layer, rows):
        bounds = f"{t.vector(layer, 0, 0, begin, 0)}, {t.vector(layer + 1, 1, KV_HEADS, end, HEAD)}"
        squeeze = f"squeeze_mask: {flags(1, 0, 0, 0, 0)}"
        updated = t.op(f"slice_update({t.op(f'read_state({name})')}, {rows}, {bounds}, {squeeze})")
        t.lines.append(f"mil.write_state({name}, {updated})")
        whole = f"{[layer, 0, 0, 0, 0]}, {[layer + 1, 1, KV_HEADS, CACHE, HEAD]}"
        own = t.op(f"slice_by_index({t.op(f'read_state({name})')}, {whole}, {squeeze})")
        past = t.op(f"slice_by_index({own}, [0, 0, 0, 0], {t.vector(1, KV_HEADS, end, HEAD)})")
        copies = t.op(f"tile({t.op(f'expand_dims({past}, [2])')}, [1, 1, 2, 1, 1])")
        return t.op(f"reshape({copies}, [1, {HEADS}, -1, {HEAD}])")

    for layer in range(LAYERS):
        q = t.op(f"mul({t.heads(x, HEADS)}, {turn})")
        k = cached("%keys", layer, t.op(f"mul({t.heads(x, KV_HEADS)}, {turn})"))
        v = cached("%values", layer, t.heads(x, KV_HEADS))
        x = t.attend(x, q, k, v, masked and mask, fused)
    return t.save(seamline, path, t.op(f"matmul({x}, {t.weight(WIDTH, vocabulary)})", "logits"))


def encoder(seamline, path, hidden="-10000.0", lengths=(8, 4, 12)):
    shapes = f"default [1, {lengths[0]}] " + " ".join(f"shape [1, {n}]" for n in lengths)
    t = Text("%ids: int32[1,?], %mask: int32[1,?]", f"%ids {shapes}", f"%mask {shapes}")
    end = t.vector(t.size("%ids", 1), WIDTH)
    places = t.op(f"slice_by_index({t.weight(CACHE, WIDTH)}, [0, 0], {end})")
    x = t.op(f"add({t.op(f'gather({t.weight(50, WIDTH)}, %ids)')}, {places})")
    kept = t.op('cast(%mask, "fp16")')
    mask = t.op(f"mul({t.op(f'sub(fp16[](1.0), {kept})')}, fp16[]({hidden}))")
    for _ in range(LAYERS):
        q, k, v = (t.heads(x, HEADS, t.size(x, 0)) for _ in range(3))
        x = t.attend(x, q, k, v, mask, fused=False)
    weights = t.op(f"""cast({t.op("expand_dims(%mask, [2])")}, "fp16")""")
    return t.save(
        seamline, path, t.op(f"reduce_sum({t.op(f'mul({x}, {weights})')}, [1])", "pooled")
    )
