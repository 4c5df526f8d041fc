"""Checkpoints of the real model classes, with tiny random weights, saved as the hub holds them."""

import json

import torch
import transformers as tf
from tokenizers.pre_tokenizers import ByteLevel

QWEN_TOKENS = {
    "image_token": "<|image_pad|>",
    "video_token": "<|video_pad|>",
    "audio_token": "<|audio_pad|>",
    "vision_bos_token": "<|vision_start|>",
    "vision_eos_token": "<|vision_end|>",
    "audio_bos_token": "<|audio_start|>",
    "audio_eos_token": "<|audio_end|>",
}
CHAT_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n"
    "{% for part in message.content %}"
    "{% if part.type == 'image' %}<|vision_start|><|image_pad|><|vision_end|>"
    "{% elif part.type == 'video' %}<|vision_start|><|video_pad|><|vision_end|>"
    "{% elif part.type == 'audio' %}<|audio_start|><|audio_pad|><|audio_end|>"
    "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
LAYERS = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
AUDIO = {
    "encoder_layers": 1,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "d_model": 16,
    "output_dim": 32,
}
VISION = {"depth": 1, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2}


def qwen_tokenizer():
    letters = {letter: number for number, letter in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = tf.Qwen2Tokenizer(
        vocab=letters, merges=[], eos_token="<|im_end|>", extra_special_tokens=QWEN_TOKENS
    )
    tokenizer.add_tokens(["<|im_start|>"], special_tokens=True)
    tokenizer.add_tokens(["<asr_text>"])
    return tokenizer


def qwen_text(tokenizer, **more):
    size = {"vocab_size": len(tokenizer), "hidden_size": 32, "num_key_value_heads": 2}
    return LAYERS | size | more


def save(folder, model_class, config, *parts):
    torch.manual_seed(0)
    for part in (model_class(config), *parts):
        part.save_pretrained(folder)


def qwen3_vl(folder, experts=False):
    tokenizer = qwen_tokenizer()
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    text = qwen_text(tokenizer, head_dim=16, rope_parameters=rope)
    if experts:
        text |= {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
    family = "Qwen3VLMoe" if experts else "Qwen3VL"
    config = getattr(tf, f"{family}Config")(
        text_config=text,
        vision_config=VISION | {"out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        image_token_id=tokenizer.image_token_id,
        video_token_id=tokenizer.video_token_id,
        vision_start_token_id=tokenizer.vision_bos_token_id,
        vision_end_token_id=tokenizer.vision_eos_token_id,
    )
    images = tf.Qwen2VLImageProcessorPil(patch_size=16)
    save(folder, getattr(tf, f"{family}ForConditionalGeneration"), config, tokenizer, images)
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE)


def qwen_omni(folder):
    tokenizer = qwen_tokenizer()
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    thinker = {
        "text_config": qwen_text(tokenizer, rope_parameters=rope, tie_word_embeddings=False),
        "audio_config": AUDIO,
        "vision_config": VISION | {"out_hidden_size": 32, "fullatt_block_indexes": [0]},
        "audio_token_index": tokenizer.audio_token_id,
        "image_token_index": tokenizer.image_token_id,
        "video_token_index": tokenizer.video_token_id,
        "audio_start_token_id": tokenizer.audio_bos_token_id,
        "audio_end_token_id": tokenizer.audio_eos_token_id,
        "vision_start_token_id": tokenizer.vision_bos_token_id,
    }
    config = tf.Qwen2_5OmniConfig(thinker_config=thinker, enable_audio_output=False)
    save(folder, tf.Qwen2_5OmniForConditionalGeneration, config, tokenizer)
    sound = tf.WhisperFeatureExtractor(feature_size=128).to_dict()
    both = sound | {"image_processor_type": "Qwen2VLImageProcessor"}
    (folder / "preprocessor_config.json").write_text(json.dumps(both))
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE)


def qwen_asr(folder):
    tokenizer = qwen_tokenizer()
    config = tf.Qwen3ASRConfig(
        audio_config=AUDIO | {"downsample_hidden_size": 8},
        text_config=qwen_text(tokenizer, head_dim=16),
        audio_token_id=tokenizer.audio_token_id,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    processor = tf.Qwen3ASRProcessor(
        tf.Qwen3ASRFeatureExtractor(), tokenizer, chat_template=CHAT_TEMPLATE
    )
    save(folder, tf.Qwen3ASRForConditionalGeneration, config, processor)


def grounding_dino(folder):
    # The model finds the ends of phrases by BERT's own token numbers.
    special = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 103: "[MASK]", 1012: "."}
    words = special | {200: "red", 201: "car"}
    tokenizer = tf.BertTokenizer(vocab={words.get(n, f"[{n}]"): n for n in range(1030)})
    backbone = tf.SwinConfig(
        embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_indices=[2, 3, 4]
    )
    config = tf.GroundingDinoConfig(
        backbone_config=backbone,
        text_config=LAYERS | {"model_type": "bert", "vocab_size": 1030, "hidden_size": 16},
        d_model=64,
        encoder_layers=1,
        decoder_layers=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=32,
        num_queries=20,
    )
    images = tf.GroundingDinoImageProcessorPil(size={"shortest_edge": 96, "longest_edge": 160})
    processor = tf.GroundingDinoProcessor(images, tokenizer)
    save(folder, tf.GroundingDinoForObjectDetection, config, processor)


def sam3(folder):
    """The whole of SAM 3, detector and all, since that is what the tracker is loaded from."""
    trunk = LAYERS | {"hidden_size": 16, "image_size": 112, "pretrain_image_size": 112}
    trunk |= {"model_type": "sam3_vit_model", "window_size": 4, "global_attn_indexes": [0]}
    vision = {"backbone_config": trunk, "backbone_feature_sizes": [[32, 32], [16, 16], [8, 8]]}
    one_layer = {"num_layers": 1, "intermediate_size": 32}
    config = tf.Sam3VideoConfig(
        detector_config={
            "vision_config": vision,
            "text_config": LAYERS | {"hidden_size": 16, "vocab_size": 100},
            "geometry_encoder_config": one_layer,
            "detr_encoder_config": one_layer,
            "detr_decoder_config": one_layer,
        },
        tracker_config={
            "vision_config": {"model_type": "sam3_vision_model", **vision},
            "image_size": 112,
            "memory_attention_num_layers": 1,
        },
    )
    save(folder, tf.Sam3VideoModel, config)
