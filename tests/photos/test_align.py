import numpy as np
import pytest
from skimage.transform import estimate_transform

from evenface.photos.align import TEMPLATE, align, similarity, template


def test_the_template_moves_right_by_eight_then_scales():
    eyes = np.array([(30.0, 52), (66, 52)])
    assert template((96, 112), eyes).tolist() == [[30, 52], [66, 52]]
    assert template((112, 112), eyes).tolist() == [[38, 52], [74, 52]]
    assert template((224, 224), eyes).tolist() == [[76, 104], [148, 104]]


def test_the_transform_is_umeyamas():
    points = TEMPLATE @ [[1.2, 0.5], [-0.5, 1.2]] + np.random.default_rng(0).normal(40, 4, (5, 2))
    expected = estimate_transform("similarity", points, TEMPLATE).params[:2]
    np.testing.assert_allclose(similarity(points, TEMPLATE), expected, atol=1e-9)


@pytest.mark.parametrize("size", [(96, 112), (112, 112), (224, 224)])
@pytest.mark.parametrize("zoom", [1, 7.3])
def test_landmarks_land_on_the_template(size, zoom):
    landmarks = (TEMPLATE @ [[0.8, 0.6], [-0.6, 0.8]] + (70, 10)) * zoom
    y, x = np.mgrid[: int(150 * zoom), : int(150 * zoom)]
    photo = np.zeros((*x.shape, 3), np.uint8)
    for channel, (px, py) in enumerate(landmarks[:3]):
        photo[np.hypot(x - px, y - py) < 4 * zoom, channel] = 255
    crop = align(photo, landmarks, size)
    centres = [np.argwhere(crop[..., channel] > 127).mean(axis=0)[::-1] for channel in range(3)]
    np.testing.assert_allclose(centres, template(size)[:3], atol=size[1] / 112)


def test_an_aligned_crop_is_left_alone_or_padded_or_cut():
    crop = np.random.default_rng(0).integers(1, 256, (112, 112, 3), np.uint8)
    assert (align(crop, template((112, 112)), (112, 112)) == crop).all()
    assert (align(crop, template((112, 112)), (96, 112)) == crop[:, 8:104]).all()
    padded = align(crop[:, :96].copy(), template((96, 112)), (112, 112))
    assert (padded[:, 8:104] == crop[:, :96]).all()
    assert not padded[:, :8].any()


def test_fine_detail_in_a_large_face_is_averaged_not_aliased():
    stripes = np.zeros((448, 448, 3), np.uint8)
    stripes[:, ::4] = 200
    assert (align(stripes, template((448, 448)), (112, 112)) == 50).all()
