"""Adding nodes to the scene, and taking them out."""

import slicer

from CTASegCommon.application import Node


def in_scene(node: Node) -> bool:
    return node is not None and bool(slicer.mrmlScene.IsNodePresent(node))


def add_node(class_name: str, name: str) -> Node:
    return slicer.mrmlScene.AddNewNodeByClass(class_name, slicer.mrmlScene.GenerateUniqueName(name))


def add_helper(class_name: str, name: str) -> Node:
    """A node that only serves a view: unlisted and unsaved."""
    node = getattr(slicer, class_name)()
    node.SetName(name)
    node.SetHideFromEditors(True)
    node.SetSaveWithScene(False)
    return slicer.mrmlScene.AddNode(node)


def remove_node(node: Node) -> None:
    """With its display and storage nodes."""
    if in_scene(node):
        own = [node.GetDisplayNode(), node.GetStorageNode()] if node.IsA("vtkMRMLDisplayableNode") else []
        for each in filter(None, [node, *own]):
            if in_scene(each):
                slicer.mrmlScene.RemoveNode(each)
