"""The layers of Rainbow (`dense`) and of TTS (`sparse`) implement the interface in `layer`."""
