"""From a coronary lumen mask to named, measured branches. Needs only numpy and scipy."""
