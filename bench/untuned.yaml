# Layers of other models, in mixed layouts. Neither the defaults nor the cost model were tuned on any
# of these sizes, and they must stay so.
name: untuned
operations:
  bf16_row_col: # forward, with weights as nn.Linear stores them
    a: {type: bf16, layout: row}
    b: {type: bf16, layout: col}
    sizes:
      - 8x18944x3584    # Qwen2.5 7B
      - 48x3584x18944
      - 768x4608x3584
      - 96x14336x5120   # Mistral NeMo
      - 4096x3584x14336 # Gemma 2 9B
      - 20x9216x3072    # Phi-3 mini
      - 1024x3072x8192
      - 5120x1024x4096  # GPT-2 medium
      - 3072x2304x768   # BERT base
      - 6304x3072x768   # ViT-B/16
      - 1500x5120x1280  # Whisper large
      - 256x1536x7168   # DeepSeek-V3

  f16_row_row: # forward with weights stored the other way, or the gradient of an input
    a: {type: f16, layout: row}
    b: {type: f16, layout: row}
    sizes:
      - 512x10240x4096  # T5 XXL
      - 4x13824x5120    # Llama 2 13B
      - 384x5120x13824
      - 32x4672x4544    # Falcon 7B
      - 2048x16384x4096 # GPT-J
      - 4112x1024x1024  # ViT-L/14
      - 160x8192x2048   # OPT 1.3B
      - 2048x64x2048x12 # attention weights times values
      - 640x896x4864    # Qwen2 0.5B

  bf16_col_row: # the gradients of weights
    a: {type: bf16, layout: col}
    b: {type: bf16, layout: row}
    d: {layout: row}
    sizes:
      - 768x3072x8192   # BERT base
      - 1280x5120x3000  # Whisper large
      - 2048x5632x4096  # TinyLlama
      - 1600x1600x4096  # GPT-2 XL
      - 1024x4096x12608 # ViT-L/16
      - 512x3584x2048   # Qwen2.5 7B

  f16_col_col: # column-major throughout, as BLAS has it
    a: {type: f16, layout: col}
    b: {type: f16, layout: col}
    d: {layout: col}
    sizes:
      - 11008x64x4096   # Llama 2 7B
      - 6400x1024x1600  # GPT-2 XL
      - 1152x4096x4608  # DiT-XL
