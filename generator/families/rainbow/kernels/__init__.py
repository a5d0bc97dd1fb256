"""The layers of Rainbow (`dense`) and of TTS (`sparse`), behind the interface in `layer`."""
