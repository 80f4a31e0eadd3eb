"""The npm package: the engine and the coder compiled to WebAssembly, and the JavaScript round them.

`python -m web` builds it. This folder is not installed.
"""
