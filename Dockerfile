FROM python:3.11-slim

RUN useradd --create-home geoplace && install -d -o geoplace /data
COPY requirements.txt /source/
RUN pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && rm -r /source

USER geoplace
# The model, exiftool and pg_dump are fetched now, so that containers start offline.
RUN python -c "from geoplace.foundation import programs; from geoplace.vision.dinov2 import model_files; \
model_files(); programs.bin_folder(programs.SERVERS); programs.bin_folder(programs.EXIFTOOL)"

ENV GEOPLACE_HOME=/data
EXPOSE 8000
ENTRYPOINT ["geoplace"]
CMD ["serve", "--host", "0.0.0.0"]
