"""Reading what people bring: videos, frame folders, recordings, masks and sentences."""
