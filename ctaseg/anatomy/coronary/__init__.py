"""From a coronary lumen mask to named, measured branches."""
