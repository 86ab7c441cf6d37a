"""Untrained generators of several families, small enough to run in a moment."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from samples import LIGHTHOUSE, MILL, SINGAPORE

CHAT = (
    "{% for m in messages %}<|user|>{{ m['content'] }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<|assistant|>{% endif %}"
)
_DECODER = {
    "hidden_size": 24,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 6,
    "initializer_range": 0.4,
}
FAMILIES = {
    "t5": {"d_model": 24, "d_kv": 6, "d_ff": 32, "num_layers": 2, "num_heads": 4},
    "bart": {
        "d_model": 24,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "encoder_attention_heads": 4,
        "decoder_attention_heads": 4,
        "encoder_ffn_dim": 32,
        "decoder_ffn_dim": 32,
        "init_std": 0.4,
        "scale_embedding": True,
        "forced_eos_token_id": None,
    },
    "llama": _DECODER,
    "gemma2": _DECODER | {"sliding_window": 16, "attn_logit_softcapping": 2.0},
    "gpt2": {"n_embd": 24, "n_layer": 2, "n_head": 4, "n_positions": 256, "initializer_range": 0.4},
    "bloom": {"hidden_size": 24, "n_layer": 2, "n_head": 4, "initializer_range": 0.4},
}
WITH_ENCODER = ("t5", "bart", "pegasus")


def tiny_tokenizer(family):
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.decoder = decoders.Metaspace()
    markers = ["<pad>", "</s>", "<unk>", "<|user|>", "<|assistant|>"]
    alphabet = [chr(code) for code in range(33, 127)] + ["\n"]
    trainer = trainers.BpeTrainer(
        vocab_size=220, special_tokens=markers, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator([*MILL, *SINGAPORE, *LIGHTHOUSE], trainer)
    if family in WITH_ENCODER:
        backend.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        chat_template=CHAT if family == "llama" else None,
    )


def tiny_generator(family):
    """A transformers model and its tokenizer."""
    tokenizer = tiny_tokenizer(family)
    pieces = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 0}
    if family in WITH_ENCODER:
        pieces["decoder_start_token_id"] = 3
    config = transformers.AutoConfig.for_model(
        family, **FAMILIES[family.replace("pegasus", "bart")], **pieces
    )
    kind = "AutoModelForSeq2SeqLM" if family in WITH_ENCODER else "AutoModelForCausalLM"
    torch.manual_seed(0)
    model = getattr(transformers, kind).from_config(config, attn_implementation="eager").eval()
    if family == "t5":  # as it is built, it only repeats the piece that it was given
        for name, weight in model.named_parameters():
            if "Attention" in name:
                torch.nn.init.normal_(weight, std=0.5)
    return model, tokenizer


def save_tiny_generator(folder, family):
    for part in tiny_generator(family):
        part.save_pretrained(folder)
    return f"hf:{folder}"
